package compare

import (
	"testing"

	"github.com/fusec/fusec/internal/number"
)

func TestDiffer(t *testing.T) {
	half2 := number.Type{Scalar: "half", Lanes: 2}
	// Two NaNs with other payloads, two ones, and then zeros of either sign.
	d := differ(half2, []byte{1, 0x7e, 0, 0x3c, 0, 0, 0, 0}, []byte{2, 0xfe, 0, 0x3c, 0, 0, 0, 0x80})
	if d == nil {
		t.Fatal("no difference")
	}
	d.Run, d.Buffer = 2, "x"
	if want := "after run 2, x[1].s1 is 0 (0x0000) fused and -0 (0x8000) unfused; 1 of its values differ"; d.Error() != want {
		t.Errorf("got %q", d)
	}
}
