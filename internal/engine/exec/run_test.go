package exec

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns the first device.
func open(t *testing.T) *Device {
	devices, err := runtime.Devices()
	if len(devices) == 0 {
		t.Fatal("there is no device: ", err)
	}
	c, err := devices[0].Open()
	check(t, err)
	d, err := NewDevice(c)
	check(t, err)
	t.Cleanup(func() { check(t, d.Close()) })
	return d
}

const count = 256

// chain returns "t = x + a; fence; y = t + a" on bytes, where a is slot 1.
func chain() *ir.Graph {
	b := ssa.New()
	from, to := &ir.Memory{Name: "from", Space: ir.Global, Align: 1}, &ir.Memory{Name: "to", Space: ir.Global, Align: 1}
	at := b.ID(ir.OpGlobalID, 0)
	b.Store(to, at, b.Binary(ir.OpAdd, b.Load(ir.I8, from, at, nil), b.Emit(ir.Value{Op: ir.OpParam, Type: ir.I8, Int: 2})), nil)
	k := &ir.Kernel{Name: "add", Params: []ir.Param{{Name: "from", Mem: from}, {Name: "to", Mem: to}, {Name: "a", Type: ir.I8}}, Body: b.Finish()}
	g := &ir.Graph{Buffers: []*ir.Buffer{{Name: "x", Size: count}, {Name: "t", Size: count, Internal: true, NoInit: true}, {Name: "y", Size: count}}}
	add := func(from, to int, after ...*ir.Node) *ir.Node {
		return &ir.Node{Label: "add", Kernel: k, Range: ir.Linear(count), After: after, Args: []ir.Arg{
			{Kind: ir.PointerArg, Buffer: g.Buffers[from]}, {Kind: ir.PointerArg, Buffer: g.Buffers[to]}, {Bytes: []byte{0}, Slot: 1},
		}}
	}
	first := add(0, 1)
	fence := &ir.Node{Kind: ir.FenceNode, Label: "fence", After: []*ir.Node{first}}
	g.Nodes = []*ir.Node{first, fence, add(1, 2, fence)}
	return g
}

func TestAPlanRunsAfterATripThroughJSON(t *testing.T) {
	t.Setenv("FUSEC_CACHE", "off")
	d := open(t)
	planner, err := plan.New(t.Context(), plan.Input{
		Device: Describe(d.Info()), Graph: chain().Clone, Slots: 1, Traits: []plan.Traits{{}, {Lifetime: plan.Transient}, {}},
	}, plan.Options{})
	check(t, err)
	made, err := planner.Plan(t.Context(), nil)
	check(t, err)
	text, err := json.Marshal(made.Plan)
	check(t, err)
	p, err := plan.Decode(text)
	check(t, err)
	loaded, err := d.Load(t.Context(), p)
	check(t, err)

	args := Arguments{Values: [][]byte{{3}}}
	for _, size := range p.Conditions.Memory {
		a, err := d.Describe(ir.Buffer{Size: size})
		check(t, err)
		args.Memory = append(args.Memory, a)
	}
	check(t, args.Memory[0].Write(t.Context(), 0, lo.Times(count, func(i int) byte { return byte(i) })))
	q, err := d.NewQueue(QueueOptions{}, func() (*runtime.Queue, error) { return d.Context.NewQueue(false) })
	check(t, err)
	run := func(args Arguments) error {
		return q.Locked(func() error {
			b, err := loaded.Bind(args, &Pools{})
			if err == nil {
				_, err = q.Run(t.Context(), b, nil, nil)
			}
			return err
		})
	}
	check(t, run(args))
	got := make([]byte, count)
	check(t, args.Memory[2].Read(t.Context(), 0, got))
	if !bytes.Equal(got, lo.Times(count, func(i int) byte { return byte(i + 6) })) || args.Memory[1].memory != nil {
		t.Errorf("y is %v, or t has memory of its own", got)
	}
	for _, unfit := range []Arguments{{Memory: args.Memory[:2], Values: args.Values}, {Memory: args.Memory, Values: [][]byte{{3, 0}}}} {
		if err := run(unfit); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("a run that does not meet the conditions gives %v", err)
		}
	}
}
