//go:build linux

package compiler

import (
	"context"
	"fmt"

	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// strict returns the reply that has a program with strict rounding, just as a plan would run it unfused.
func (s *server) strict(ctx context.Context, question *reader) (reply writer) {
	device := readSetting(question).device
	o := readOrigin(question.bytes())
	var made bundle.Program
	var entry cache.Entry
	if o.err == nil {
		entry = cache.For("strict", fmt.Sprint(device), o.digest, frontEnd())
	}
	err := s.workshop.use(ctx, o.digest, func(ctx context.Context) (err error) {
		if entry.Load(&made) {
			return nil
		}
		if err := s.workshop.open(device); err != nil {
			return err
		}
		made, err = s.workshop.makeStrict(ctx, o)
		if err == nil {
			entry.Store(made)
			return nil
		}
		if len(o.recipe.Units) != 1 || o.recipe.Linked {
			return err
		}
		// No plan will have its kernels, so it is enough to keep the driver from contracting.
		u, target := o.recipe.Units[0], s.workshop.builder.Info().Target
		made.Source = numerics.Pragma + csource.Line(1, "source") + withoutEnd(u.Text)
		made.Options = u.Options + numerics.StrictOptions(target)
		return nil
	})
	if err != nil {
		reply.notes([]note{{"not-strict", "a program cannot be built again with strict rounding: " + fault.Gist(err)}})
	} else {
		reply.notes(nil)
	}
	if reply.flag(err == nil) {
		reply.program(made, nil, "")
	}
	return reply
}

func (s *workshop) makeStrict(ctx context.Context, o *origin) (bundle.Program, error) {
	p, err := s.build(ctx, o)
	if err != nil {
		return bundle.Program{}, err
	}
	added, _ := numerics.MakeStrict(ctx, &ir.Graph{}, s.builder.Info().Target, map[int]numerics.Program{p.ID: p})
	alone, err := p.Standalone(ctx, plan.Variant{Added: added[p.ID]})
	if err == nil {
		err = o.recheck()
	}
	return alone, err
}
