package examples

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamples(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", dir, "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	programs, _ := filepath.Glob(filepath.Join(dir, "*"))
	if sources, _ := filepath.Glob("*/main.go"); len(programs) != len(sources) || sources == nil {
		t.Fatalf("built %v from %v", programs, sources)
	}
	for _, path := range programs {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if output, err := exec.Command(path).CombinedOutput(); err != nil || !strings.HasSuffix(string(output), "ok\n") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
