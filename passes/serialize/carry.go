package serialize

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// What an outer loop carries has three arrays: the phi's, its next value's and the result's. If nothing reads the phi once the next
// value is made, they can be one, and the driver drops the copies between them:
//
//	next[i] = sum[i] + x[i];   …   sum[i] = result[i] = next[i];          →          sum[i] += x[i];

func (p *plan) carryInPlace() {
	for _, loop := range p.kernel.Body {
		if !p.outer[loop] || p.varying[loop] {
			continue
		}
		for _, phi := range loop.Body {
			if phi.Op == ir.OpPhi && p.kept[phi] != nil && p.diesAtNext(phi, loop) {
				p.shareArray(phi, loop)
			}
		}
	}
}

// diesAtNext reports whether a phi's next value is made in a stretch of its loop, for it alone, and after all its uses.
func (p *plan) diesAtNext(phi, loop *ir.Value) bool {
	next := phi.Args[1]
	at := slices.Index(loop.Body, next)
	if at < 0 || p.stretchOf[next] == nil || p.kept[next] == nil || loop.Args[0] == phi {
		return false
	}
	uses := func(v *ir.Value) bool { return v.Guard == phi || slices.Contains(v.Args, phi) }
	handsOn := func(v *ir.Value) bool {
		return v != phi && (v.Op == ir.OpPhi && (uses(v) || v.Args[1] == next) || v.Op == ir.OpResult && uses(v))
	}
	return !(&ir.Kernel{Body: loop.Body[at+1:]}).Any(uses) && !p.kernel.Any(handsOn)
}

func (p *plan) shareArray(phi, loop *ir.Value) {
	p.kept[phi.Args[1]] = p.kept[phi]
	for _, v := range p.kernel.Body {
		if v.Op == ir.OpResult && v.Args[0] == loop && v.Args[1] == phi.Args[1] && p.kept[v] != nil {
			p.kept[v] = p.kept[phi]
		}
	}
}
