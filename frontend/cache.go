package frontend

import (
	"context"
	"slices"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/ir"
)

// A stored program has its kernels' code as text.
type stored struct {
	Program
	Code []string
}

// outside reports whether a text may bring in something besides itself.
func outside(text string) bool {
	return slices.ContainsFunc(csource.Directives(text), csource.Directive.Includes) ||
		csource.Mentions(text, "__has_include", "__has_include_next", "__DATE__", "__TIME__", "__TIMESTAMP__")
}

// entry returns the place for what is made of a run's output. Which files a source includes only the
// preprocessor knows, so then its output is the key.
func (c invocation) entry(ctx context.Context, options string) cache.Entry {
	stamp := cache.Stamp(c.Path)
	if cache.Dir() == "" || stamp == "" {
		return cache.Entry{}
	}
	text := c.input
	if outside(text) {
		var err error
		text, err = c.run(ctx, "-E")
		if err != nil {
			return cache.Entry{}
		}
	}
	return cache.For(append([]string{"ir", stamp, options, text}, c.Args...)...)
}

func load(e cache.Entry) (Program, bool) {
	var s stored
	if !e.Load(&s) {
		return Program{}, false
	}
	for i, text := range s.Code {
		var err error
		s.Kernels[i].Code, err = ir.ParseKernel(text)
		if err != nil {
			return Program{}, false
		}
	}
	return s.Program, true
}

func store(e cache.Entry, p Program) {
	s := stored{Program: Program{Variables: p.Variables}}
	for _, k := range p.Kernels {
		s.Code, k.Code = append(s.Code, k.Code.String()), nil
		s.Kernels = append(s.Kernels, k)
	}
	e.Store(s)
}
