package fusec

import (
	"context"
	"errors"
	"slices"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// keptHarmless bounds the commands with null pointers that a queue remembers having checked.
const keptHarmless = 1024

// checkNulls fails if a command that runs at once certainly uses a null pointer, which on a CPU would end the process.
// Only such a command pays for the analysis, and only the first time.
func (q *Queue) checkNulls(v *version) error {
	isNull := func(a ir.Arg) bool { return a.Kind == ir.NullArg }
	if !slices.ContainsFunc(v.items, func(it item) bool { return slices.ContainsFunc(it.node.Args, isNull) }) {
		return nil
	}
	d := q.device
	d.mu.Lock()
	key := v.prepare()
	known := q.harmless[key]
	d.mu.Unlock()
	if known {
		return nil
	}
	// The passes' other findings are for graphs.
	_, err := passes.Run(context.Background(), v.snapshot().graph, passes.Options{Target: d.Info().Target, Mode: Never})
	if fault, ok := errors.AsType[*ir.GraphError](err); ok && fault.Code == "null-pointer" {
		fault.Commands = nil
		return invalid("%w", fault)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if q.harmless == nil || len(q.harmless) == keptHarmless {
		q.harmless = map[planKey]bool{}
	}
	q.harmless[key] = true
	return nil
}
