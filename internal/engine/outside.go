package engine

import (
	"context"
	"sync/atomic"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/record"
)

// arguments returns what a run of a version is given.
func arguments(v *record.Version, signals map[int]*atomic.Pointer[exec.Event]) exec.Arguments {
	return exec.Arguments{Memory: v.Memory, Values: v.Values(), Sizes: v.Sizes, Outside: outside{v.Items, signals}}
}

// outside is the [exec.Outside] of a version's items.
type outside struct {
	items   []record.Item
	signals map[int]*atomic.Pointer[exec.Event] // by node
}

func (o outside) Task(ctx context.Context, command int) error { return o.items[command].Task(ctx) }

func (o outside) Fault(command int, err error) error {
	if command < 0 || command >= len(o.items) { // a hook's
		return err
	}
	return o.items[command].Fault(err)
}

func (o outside) Events(command int) []exec.Event { return o.items[command].Events }

func (o outside) Signal(command int, e exec.Event) { o.signals[o.items[command].ID].Store(&e) }
