package plan

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/ir"
)

// A Guard is OpenCL C that has a kernel return at once, in all its work-items or in none. Which cell it tests, and for what, are
// arguments, so that bodies can share their programs. The zero Guard is none.
type Guard struct {
	// Params follow the kernel's own, each after a comma. Statements go before its own.
	Params, Statements string
}

// Guardable is a [Source] whose kernels can be given guards.
type Guardable interface {
	// GuardedCall is [Source.Call] for a kernel that starts with a guard, whose arguments it leaves out.
	GuardedCall(kernel string, args []ir.Arg, guard Guard) *Call
}

// A guarding is a guard with its arguments.
type guarding struct {
	Guard
	args []ir.Arg
}

// The ways that a condition went.
const (
	unreached = iota
	taken
	passed
)

const (
	cellParams = ", __global int *restrict fusec_cells, int fusec_cell, int fusec_way"
	skipped    = "fusec_cells[fusec_cell] != fusec_way"
	firstItem  = "get_global_id(0) == get_global_offset(0) && get_global_id(1) == get_global_offset(1) && get_global_id(2) == get_global_offset(2)"
)

func intArg(n int64) ir.Arg { return ir.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(n))} }

// inBody returns the guard of a launch in the body of a cell.
func inBody(c cell) guarding {
	return guarding{
		Guard{cellParams, " if (" + skipped + ") return;"},
		[]ir.Arg{{Kind: ir.PointerArg, Buffer: c.buffer}, intArg(int64(c.index)), intArg(int64(c.way))},
	}
}

// opening returns the guard that tests a condition and sets a cell, inside the body of another cell if that has a buffer.
func opening(condition ir.Arg, own, outer cell) guarding {
	way := fmt.Sprintf("fusec_condition[fusec_at] ? %d : %d", taken, passed)
	if outer.buffer != nil {
		way = fmt.Sprintf("%s ? %d : %s", skipped, unreached, way)
	}
	g := inBody(cell{own.buffer, outer.index, outer.way})
	g.Params += fmt.Sprintf(", int fusec_own, __global const %s *fusec_condition, uint fusec_at", map[int64]string{1: "char", 2: "short", 4: "int", 8: "long"}[condition.Size])
	g.Statements = fmt.Sprintf(" { int fusec_went = %s; if (%s) fusec_cells[fusec_own] = fusec_went; if (fusec_went != %d) return; }", way, firstItem, taken)
	g.args = append(g.args, intArg(int64(own.index)), Apart(condition)[0], intArg(condition.Offset/condition.Size))
	return g
}

// insert puts the guard in a generated kernel.
func (g Guard) insert(source, kernel string, hasParams bool) string {
	if g == (Guard{}) {
		return source
	}
	if !hasParams {
		g.Params = strings.TrimPrefix(g.Params, ", ")
	}
	d := csource.Definitions(source, kernel)[0]
	return source[:d.ParamsEnd] + g.Params + source[d.ParamsEnd:d.BodyStart] + "\n " + g.Statements + source[d.BodyStart:]
}

// call returns how to run a kernel from its source, with a guard, or nil if there is no way.
func (l *lowering) call(source Source, k *ir.Kernel, args []ir.Arg, guard Guard) (*Call, error) {
	if guard == (Guard{}) {
		return source.Call(k.Name, args, l.opts.Strict)
	}
	if source, ok := source.(Guardable); ok {
		return source.GuardedCall(k.Name, args, guard), nil
	}
	return nil, nil
}
