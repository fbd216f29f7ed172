package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/ir"
)

// ErrLink marks sources in which a symbol is undefined, defined twice, or defined otherwise than it is declared.
var ErrLink = errors.New("the sources do not link")

// Link reads sources that are compiled apart and then linked. It returns the kernels that each defines; the first
// Program also has the variables of all.
func Link(ctx context.Context, sources ...Source) ([]Program, error) {
	objects, err := newObjects(ctx, sources)
	if err != nil {
		return nil, err
	}
	entries := linkEntries(ctx, objects)
	if programs := loadAll(entries); programs != nil {
		return programs, nil
	}
	programs, err := link(ctx, objects)
	// As for one source, the key does not tell how a device resolves overloads.
	overloads := slices.ContainsFunc(objects, func(o *object) bool { return o.declared.mayOverloadBuiltins() })
	if err == nil && !overloads && slices.Equal(entries, linkEntries(ctx, objects)) {
		for i, entry := range entries {
			store(entry, programs[i])
		}
	}
	return programs, err
}

// WhyUnlinked returns an [ErrLink] that may explain why a driver refuses sources that [Link] takes, or nil.
// A driver need not say why itself.
func WhyUnlinked(ctx context.Context, sources ...Source) error {
	objects, err := newObjects(ctx, sources)
	for i := 0; err == nil && i < len(objects); i++ {
		err = objects[i].compile(ctx)
	}
	if err != nil {
		return nil //nolint:nilerr // it explains nothing
	}
	l := &linker{objects: objects, definers: map[string]*object{}}
	if err := l.define(); err != nil {
		return fmt.Errorf("%w; for this driver, make it static if it is inline", err)
	}
	return l.check(func(o *object, s *symbol) bool {
		b, _ := demangled(s.name)
		_, declared := o.declared.functions[b.name]
		return b.name == "" || !declared
	})
}

func newObjects(ctx context.Context, sources []Source) ([]*object, error) {
	objects := make([]*object, len(sources))
	for i, src := range sources {
		opts, err := options.Parse(src.Options)
		if err != nil {
			return nil, err
		}
		objects[i] = &object{source: src, options: opts}
		objects[i].clang, err = newInvocation(ctx, src, opts)
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// linkEntries returns the place of each source's Program, which depends on all; or nil if there is to be none.
func linkEntries(ctx context.Context, objects []*object) (entries []cache.Entry) {
	var all []cache.Entry
	for _, o := range objects {
		all = append(all, o.clang.entry(ctx, o.source.Options))
	}
	if slices.Contains(all, cache.Entry{}) {
		return nil
	}
	for i := range objects {
		entries = append(entries, cache.For("linked", fmt.Sprint(i, all)))
	}
	return entries
}

func loadAll(entries []cache.Entry) (programs []Program) {
	for _, entry := range entries {
		p, ok := load(entry)
		if !ok {
			return nil
		}
		programs = append(programs, p)
	}
	return programs
}

func link(ctx context.Context, objects []*object) ([]Program, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	var newest options.Options
	for _, o := range objects {
		if err := o.compile(ctx); err != nil {
			return nil, err
		}
		newest.Std = max(newest.Std, o.options.Std)
	}
	l := &linker{objects: objects, definers: map[string]*object{}}
	if err := l.resolve(ctx); err != nil {
		return nil, err
	}
	declared := outline{functions: map[string][]string{}}
	declared.replaced = slices.ContainsFunc(objects, func(o *object) bool { return o.declared.replaced })
	for name, o := range l.definers {
		declared.functions[name] = o.declared.functions[name]
	}
	whole, err := importModule(l.merge(), declared, newest)
	if err != nil {
		return nil, err
	}
	programs := make([]Program, len(objects))
	programs[0].Variables = whole.Variables
	for _, k := range whole.Kernels {
		home := l.definers[k.Code.Name]
		if home == nil {
			return nil, fmt.Errorf("the kernel %s is inline in several sources", k.Code.Name)
		}
		if other := l.otherMath(home, k.Code.Name); other != nil && k.Code.Opaque == "" {
			why := fmt.Sprintf("it calls a function of %s, whose floating-point options differ", other.source.Name)
			if whole.Variables != nil {
				return nil, fmt.Errorf("%w, and %s is not: %s", ErrVariables, k.Code.Name, why)
			}
			k.Code = &ir.Kernel{Name: k.Code.Name, Attributes: k.Code.Attributes, Opaque: why}
		}
		k.Code.Math = strings.Join(home.options.Math, " ")
		i := slices.Index(objects, home)
		programs[i].Kernels = append(programs[i].Kernels, k)
	}
	return programs, nil
}

// compile has clang make the object's module.
func (o *object) compile(ctx context.Context) error {
	text, declared, err := o.clang.emit(ctx, o.source)
	if err != nil && o.options.Std <= "CL1.2" && strings.Contains(err.Error(), "variable must reside in constant") {
		newer := o.options
		newer.Std = "CL2.0"
		o.clang, err = newInvocation(ctx, o.source, newer)
		if err != nil {
			return err
		}
		text, declared, err = o.clang.emit(ctx, o.source)
	}
	o.declared = declared
	o.symbols, o.rest = splitModule(text)
	return err
}
