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
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// A substitute is what a program's kernels are to come from; see substitute.h. Its log says what it lacks.
type substitute struct {
	Program bundle.Program
	Log     string
}

// substitute returns the reply that has a program with strict rounding, just as a plan would run it unfused, or a module as OpenCL C.
func (s *server) substitute(ctx context.Context, question *reader) (reply writer) {
	set := readSetting(question)
	o := readOrigin(question.bytes())
	var made substitute
	var entry cache.Entry
	if o.err == nil {
		entry = cache.For("substitute", fmt.Sprint(set.device, set.strict), o.digest, frontEnd())
	}
	err := s.workshop.use(ctx, o.digest, func(ctx context.Context) (err error) {
		if entry.Load(&made) {
			return nil
		}
		if err := s.workshop.open(set.device); err != nil {
			return err
		}
		made, err = s.workshop.makeSubstitute(ctx, o, set.strict)
		if err == nil {
			entry.Store(made)
			return nil
		}
		if len(o.recipe.Units) != 1 || o.recipe.Linked || o.recipe.hasModules() {
			return err
		}
		// No plan will have its kernels, so it is enough to keep the driver from contracting.
		u, target := o.recipe.Units[0], s.workshop.builder.Info().Target
		made.Program.Source = numerics.Pragma + csource.Line(1, "source") + withoutEnd(u.Text)
		made.Program.Options = u.Options + numerics.StrictOptions(target)
		return nil
	})
	var notes []note
	if err != nil && set.strict {
		notes = []note{{"not-strict", "a program cannot be built again with strict rounding: " + fault.Gist(err)}}
	}
	if err != nil {
		made.Log = "fusec: " + err.Error()
	}
	reply.notes(notes)
	reply.text(made.Log)
	if reply.flag(err == nil) {
		reply.program(made.Program, nil, "")
	}
	return reply
}

func (s *workshop) makeSubstitute(ctx context.Context, o *origin, strict bool) (made substitute, _ error) {
	programs, err := s.build(ctx, o)
	if err != nil {
		return made, err
	}
	if o.recipe.hasModules() {
		return asSource(programs, strict), nil
	}
	p := programs[0]
	added, _ := numerics.MakeStrict(ctx, &ir.Graph{}, s.builder.Info().Target, map[int]numerics.Program{p.ID: p})
	made.Program, err = p.Standalone(ctx, plan.Variant{Added: added[p.ID]})
	if err == nil {
		err = o.recheck()
	}
	return made, err
}

func asSource(modules []*program.Program, strict bool) (made substitute) {
	for _, p := range modules {
		source, missing := p.AsSource(strict)
		made.Program.Link = append(made.Program.Link, source)
		for _, k := range missing {
			made.Log += fmt.Sprintf("fusec cannot read %s: %s\n", k.Code.Name, k.Code.Opaque)
		}
	}
	if len(modules) == 1 {
		made.Program = made.Program.Link[0]
	}
	return made
}
