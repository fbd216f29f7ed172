package devicetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fusec/fusec/internal/clang"
)

// SPIRV compiles OpenCL C to a module, with the oldest clang that has an llvm-spirv of its version. It optimizes, unless
// the flags say otherwise.
func SPIRV(t testing.TB, source string, flags ...string) ([]byte, error) {
	t.Helper()
	for version := clang.Oldest; version <= clang.Newest; version++ {
		compiler, missing := exec.LookPath(fmt.Sprint("clang-", version))
		translator, err := exec.LookPath(fmt.Sprint("llvm-spirv-", version))
		if missing != nil || err != nil {
			continue
		}
		stem := filepath.Join(t.TempDir(), "k")
		if err := os.WriteFile(stem+".cl", []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, command := range [][]string{
			slices.Concat([]string{compiler, "-target", "spir64", "-O2", "-w", "-c", "-emit-llvm", "-o", stem + ".bc"}, flags, []string{stem + ".cl"}),
			{translator, stem + ".bc", "-o", stem + ".spv"},
		} {
			if said, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%s: %w: %.300s", filepath.Base(command[0]), err, said)
			}
		}
		return os.ReadFile(stem + ".spv")
	}
	t.Fatal("no clang has an llvm-spirv of its version; scripts/setup test installs one")
	return nil, nil
}
