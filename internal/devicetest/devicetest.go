// Package devicetest gives tests a real device. Without one they fail; they never skip.
package devicetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fusec/fusec"
)

// Open opens the default device until the test ends.
func Open(t testing.TB) *fusec.Device {
	t.Helper()
	d, err := fusec.Open("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

// noise matches the count of a build's warnings, and the simulator's check of each step of an address: its optimizer makes
// steps that leave an array and come back. An access that does end outside is still reported, as an invalid one.
// It also matches the complaint that goes with [Unsimulated].
var noise = regexp.MustCompile(`(?m)^\d+ warnings? generated\.\n|\nIndex \(-?\d+\) exceeds static array size.*\n(\t.*\n)*` +
	`|\nOCLGRIND FATAL ERROR.*\nUndefined external function: llvm\.abs\..*\nWhen creating kernel.*\n`)

// Unsimulated reports whether an error is that Oclgrind cannot run a kernel which it has built. Version 21.10 lacks the
// instruction that its own optimizer makes of i < 0 ? -i : i.
func Unsimulated(d *fusec.Device, err error) bool {
	return d.Info().Platform == "Oclgrind" && err != nil && strings.Contains(err.Error(), "CL_INVALID_KERNEL_NAME")
}

// Oclgrind runs another test of this binary on the Oclgrind simulator, with race detection on.
// It returns what the test printed, and what the simulator reported. A CPU device hides missing barriers.
func Oclgrind(t *testing.T, test string, flags ...string) (output, report string, err error) {
	t.Helper()
	libraries, _ := filepath.Glob("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
	others, _ := filepath.Glob("/usr/lib/*/oclgrind/liboclgrind-rt-icd.so")
	libraries = append(libraries, others...)
	if len(libraries) == 0 {
		t.Fatal("Oclgrind is not installed; make test installs it")
	}
	// The oclgrind command does not reach a loader that is opened at run time, so it is set up as a driver.
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "oclgrind.icd"), []byte(libraries[0]), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"-test.run=^" + test + "$"}, flags...)...)
	cmd.Env = append(os.Environ(), "OCL_ICD_VENDORS="+dir, "OCL_ICD_FILENAMES=", "FUSEC_DEVICE=Oclgrind",
		"OCLGRIND_DATA_RACES=1", "OCLGRIND_MAX_ERRORS=10000", "OCLGRIND_CONSTANT_MEM_SIZE=16777216")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err = cmd.Run()
	return stdout.String(), noise.ReplaceAllString(stderr.String(), ""), err
}

// UnderOclgrind fails unless another test passes on Oclgrind with nothing reported: it exits with 0 on a race.
func UnderOclgrind(t *testing.T, test string, flags ...string) {
	t.Helper()
	output, report, err := Oclgrind(t, test, flags...)
	t.Log(output)
	if err != nil || report != "" || strings.Contains(output, "no tests to run") {
		t.Fatalf("under Oclgrind: %v\n%.3000s", err, report)
	}
}
