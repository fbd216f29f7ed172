package engine

import (
	"context"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/ir"
)

// Bundle returns a state as a bundle. What that cannot hold gets an error that names it.
func (s State) Bundle(ctx context.Context) (*bundle.Bundle, error) {
	if err := s.Version.Portable(); err != nil {
		return nil, err
	}
	p, sources := s.Binding.Plan, s.Version.Programs()
	out := &bundle.Bundle{
		Format: bundle.Format, Version: 1, Device: p.Conditions.Device, Platform: p.Conditions.Platform,
		Report: bundle.Report{
			Commands: p.Report.Commands, BarriersRemoved: p.Report.BarriersRemoved, Traffic: p.Report.Traffic,
			Remarks:      append([]ir.Remark{}, p.Report.Remarks...),
			Internalized: lo.Map(p.Report.Internalized, func(b plan.Internalized, _ int) string { return b.Name }),
		},
		Programs: []bundle.Program{}, Buffers: []bundle.Buffer{}, Launches: []bundle.Launch{},
	}
	for _, code := range p.Programs {
		alone := bundle.Program{Source: code.Source, Options: code.Options}
		if !code.Generated() {
			var err error
			alone, err = sources[code.Variant.Program].Standalone(ctx, code.Variant)
			if err != nil {
				return nil, err
			}
		}
		out.Programs = append(out.Programs, alone)
	}
	names, taken := make([]string, len(p.Buffers)), map[string]bool{}
	for i, known := range p.Buffers {
		if known.Internal && !known.Used {
			continue
		}
		for names[i] = known.Name; taken[names[i]]; {
			names[i] += "'"
		}
		taken[names[i]] = true
		b := bundle.Buffer{Name: names[i], Bytes: known.Bytes, Internal: known.Internal}
		if i < len(s.Version.Memory) { // the rest is scratch memory
			b.Contents = s.Version.Memory[i].First
		}
		out.Buffers = append(out.Buffers, b)
	}
	lists := []*[]bundle.Launch{&out.Launches} // the one that is being written, and those that it is in
	for i := range p.Steps {
		step, list := &p.Steps[i], lists[len(lists)-1]
		switch {
		case step.Kind.Launches():
			*list = append(*list, portableLaunch(step, names, s.Binding.Values))
		case step.Kind.Opens():
			opener := portableLaunch(step, names, nil)
			opener.Args, opener.Limit, opener.Guarded = opener.Args[:1], step.Limit, step.Guarded
			*list, out.Version = append(*list, opener), 2
			lists = append(lists, &(*list)[len(*list)-1].Body)
		case step.Kind == plan.Else:
			outer := *lists[len(lists)-2]
			lists[len(lists)-1] = &outer[len(outer)-1].Else
		case step.Kind == plan.End:
			lists = lists[:len(lists)-1]
		}
	}
	return out, nil
}

func portableLaunch(s *plan.Step, names []string, values [][]byte) bundle.Launch {
	out := bundle.Launch{Kind: string(s.Kind), Label: s.Label, Kernel: s.Kernel, Size: s.Size, Args: []bundle.Arg{}}
	if s.Kind == plan.Kernel {
		sizes := func(all [3]int64) []int {
			if all == [3]int64{} {
				return nil
			}
			return lo.Map(all[:s.Range.Dims], func(n int64, _ int) int { return int(n) })
		}
		out.Program, out.Global, out.Local, out.Offset = s.Program, sizes(s.Range.Global), sizes(s.Range.Local), sizes(s.Range.Offset)
	}
	for _, a := range s.Args {
		arg := bundle.Arg{Value: []byte(a.Value), Local: a.Size}
		switch a.Kind {
		case plan.BufferArg:
			arg = bundle.Arg{Buffer: names[a.Buffer], Offset: a.Offset}
		case plan.SlotArg:
			arg.Value = values[a.Slot-1]
		}
		out.Args = append(out.Args, arg)
	}
	return out
}

// ReportAs gives a state that was just made of a bundle's launches the report of the graph behind those.
func (s State) ReportAs(from bundle.Report) {
	r := &s.Plan.Report
	r.Commands, r.BarriersRemoved, r.Traffic, r.Remarks = from.Commands, from.BarriersRemoved, from.Traffic, from.Remarks
	r.Internalized = lo.Map(from.Internalized, func(name string, _ int) plan.Internalized { return plan.Internalized{Name: name} })
}
