package fusec

import (
	"context"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/excerpt"
	"github.com/fusec/fusec/internal/replay"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// An origin is what the passes were given for a plan: after hooks, with the choices of tuning, and with
// the commands set aside whose code the driver rejected.
type origin struct {
	graph    func() *ir.Graph
	options  passes.Options
	programs map[int]*Program
}

// Explain gives a full account of the executable as it now is: its groups, the bytes that they move, the source
// lines behind each remark and what would help, and the buffers that would be internalized if they were marked.
//
// It runs the passes again, a few times, but calls no hook, and builds and launches nothing. It reads included
// files, and those in which commands were made, to quote them.
func (x *Executable) Explain(ctx context.Context) (*explain.Report, error) {
	p := x.current().plan
	if p.origin.graph == nil {
		return nil, invalid("the executable was not finalized from a graph, so there is nothing to explain")
	}
	code := map[int]string{}
	for _, st := range p.stages {
		for _, l := range st.launches {
			if l.unit != nil && l.unit.user == nil && len(l.Commands) > 0 {
				code[l.Commands[0]] = l.unit.Source
			}
		}
	}
	return replay.Explain(ctx, replay.Plan{
		Recorded: p.origin.graph(), Options: p.origin.options, Launched: p.graph, Report: p.report, Code: code,
		Programs: lo.MapValues(p.origin.programs, func(program *Program, _ int) *excerpt.Text {
			text := &excerpt.Text{}
			for _, u := range program.units {
				text.Add(u.source.Name, u.source.Text, u.source.Headers)
			}
			return text
		}),
	})
}
