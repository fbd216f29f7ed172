package traits

import (
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Transposes reports whether a kernel has an access that runs along dimension 1, and far apart along dimension 0.
func Transposes(a *access.Analysis) bool {
	return !a.Global[1].IsConst() && slices.ContainsFunc(a.Accesses(), func(x *access.Access) bool {
		across, known := a.Step(x.Offset)
		down := omega.Abs(x.Offset.Coefficient(a.Global[1].Terms[0].Atom))
		return x.Space() == ir.Global && known && down > 0 && down <= 16 && omega.Abs(across) > 64
	})
}

// SharesLoads reports whether neighbouring work-items may load the same elements.
func SharesLoads(a *access.Analysis) bool {
	last := map[*ir.Memory]*access.Access{}
	for _, x := range a.Accesses() {
		step, known := a.Step(x.Offset)
		if x.Space() != ir.Global || !x.Reads() || !known || step == 0 || omega.Abs(step) > x.Size {
			continue
		}
		if y := last[x.Mem]; y != nil && !x.Offset.Equal(y.Offset) && x.Bytes.Lo <= y.Bytes.Hi && y.Bytes.Lo <= x.Bytes.Hi {
			return true
		}
		last[x.Mem] = x
	}
	return false
}
