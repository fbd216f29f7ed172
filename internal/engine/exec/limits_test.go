package exec

import (
	"strings"
	"testing"

	"github.com/fusec/fusec/runtime"
)

// No driver here gives 1 for every kernel, so that is a true limit, but for NVIDIA's.
func TestAKernelsOwnLimitIsKeptTo(t *testing.T) {
	d := open(t)
	if d.takesGroup(runtime.Limits{MaxGroup: 1}, 2) != strings.HasPrefix(d.Info().Platform, "NVIDIA") {
		t.Error("a work-group of 2 is taken under a limit of 1")
	}
}
