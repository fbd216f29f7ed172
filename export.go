package fusec

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/ir"
)

// Bundle returns the executable, as it now is, as a file: its source, buffers and launches, in JSON. [Device.LoadBundle]
// runs that where there is no clang, and any OpenCL host can run it without fusec; docs/bundles.md has the format.
// It holds no contents of memory but those of program-scope variables. What it cannot hold gets an error that names it.
func (x *Executable) Bundle() ([]byte, error) {
	b := x.current()
	if err := b.version.portable(); err != nil {
		return nil, err
	}
	info, report := x.device.Info(), b.plan.report
	out := &bundle.Bundle{
		Format: bundle.Format, Version: bundle.Version, Device: info.Name, Platform: info.Platform,
		Report: bundle.Report{
			Commands: report.Commands, BarriersRemoved: report.BarriersRemoved, Traffic: report.Traffic, Remarks: append([]ir.Remark{}, report.Remarks...),
			Internalized: lo.Map(report.Internalized, func(b *ir.Buffer, _ int) string { return b.Name }),
		},
		Programs: []bundle.Program{}, Buffers: []bundle.Buffer{}, Launches: []bundle.Launch{},
	}
	for _, u := range b.plan.units {
		program, err := u.standalone()
		if err != nil {
			return nil, err
		}
		out.Programs = append(out.Programs, program)
	}
	names, taken := make([]string, len(b.named)), map[string]bool{}
	for i, known := range b.plan.buffers {
		if known.internal && !known.used {
			continue
		}
		for names[i] = known.name; taken[names[i]]; {
			names[i] += "'"
		}
		taken[names[i]] = true
		out.Buffers = append(out.Buffers, bundle.Buffer{Name: names[i], Bytes: known.size, Internal: known.internal, Contents: b.named[i].first})
	}
	for _, st := range b.plan.stages {
		for _, l := range st.launches {
			out.Launches = append(out.Launches, b.portableLaunch(l, names))
		}
	}
	data, err := out.Encode()
	if err != nil {
		return nil, invalid("%w", err)
	}
	return data, nil
}

// portable fails for a version that needs more than a device and buffers.
func (v *version) portable() error {
	for _, it := range v.items {
		switch {
		case it.node.Kind >= ir.HostNode:
			return it.fault(invalid("a bundle cannot hold a host task or an event"))
		case it.kernel != nil && slices.ContainsFunc(it.kernel.params, func(p param) bool { return p.isImage() || p.Type == "sampler_t" }):
			return it.fault(invalid("a bundle cannot hold an image or a sampler"))
		}
	}
	if i := slices.Index(v.exposed, true); i >= 0 {
		return invalid("a bundle cannot hold %s, whose address has been taken", v.named[i].buffer.Name)
	}
	return nil
}

// standalone returns a unit as source that needs no other file.
func (u *unit) standalone() (bundle.Program, error) {
	if u.user == nil {
		return bundle.Program{Source: u.Source, Options: u.Options}, nil
	}
	var all []bundle.Program
	for _, part := range u.user.units {
		text := lo.Ternary(part == u.edited, u.Source, part.source.Text)
		alone, err := part.standalone(context.Background(), u.user.device, u.strictness, text)
		if err != nil {
			return bundle.Program{}, err
		}
		all = append(all, alone)
	}
	if len(all) == 1 {
		return all[0], nil
	}
	return bundle.Program{Link: all}, nil
}

func (b *binding) portableLaunch(l launch, names []string) bundle.Launch {
	out := bundle.Launch{Kind: l.Kind.String(), Label: l.Label, Kernel: l.name, Size: l.Size, Args: []bundle.Arg{}}
	if l.unit != nil {
		sizes := func(all [3]int64) []int {
			if all == [3]int64{} && l.Range.Items() > 0 {
				return nil
			}
			return lo.Map(all[:l.Range.Dims], func(n int64, _ int) int { return int(n) })
		}
		out.Program, out.Global, out.Local, out.Offset = slices.Index(b.plan.units, l.unit), sizes(l.Range.Global), sizes(l.Range.Local), sizes(l.Range.Offset)
	}
	for _, a := range l.args {
		arg := bundle.Arg{Value: a.Bytes, Local: a.Size}
		if a.buffer >= 0 {
			arg = bundle.Arg{Buffer: names[a.buffer], Offset: a.Offset}
		} else if a.Slot != 0 {
			arg.Value = b.version.slots[a.Slot-1].arg.Bytes
		}
		out.Args = append(out.Args, arg)
	}
	return out
}
