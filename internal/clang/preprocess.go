package clang

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/csource"
)

// key returns all that the result for an input that includes no file depends on, or nil if that is not known.
func (c *Command) key(input string, flags []string) []string {
	stamp := cache.Stamp(c.Path)
	if stamp == "" {
		return nil
	}
	args := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return strings.HasPrefix(arg, "-I") })
	return slices.Concat([]string{"preprocessed", stamp, input}, args, flags)
}

// An outcome is a run's, as the cache holds it.
type outcome struct{ Output, Messages, Error string }

// remembered is Run, through the disk cache.
func (c *Command) remembered(ctx context.Context, input string, flags []string) (output, messages string, err error) {
	var entry cache.Entry
	if key := c.key(input, flags); key != nil {
		entry = cache.For(key...)
	}
	var known outcome
	if entry.Load(&known) {
		if known.Error != "" {
			err = sourceError(known.Error)
		}
		return known.Output, known.Messages, err
	}
	output, messages, err = c.Run(ctx, input, flags...)
	if err == nil {
		entry.Store(outcome{output, messages, ""})
	} else if isSourceError(err) {
		entry.Store(outcome{output, messages, strings.TrimPrefix(err.Error(), sourceError("").Error())})
	}
	return output, messages, err
}

// Preprocess runs the preprocessor alone, without OpenCL's header. The result may be cached if it depends on no file.
func (c *Command) Preprocess(ctx context.Context, input string, cached bool, flags ...string) (output, messages string, _ error) {
	flags = append([]string{"-E", "-P", "-cl-no-stdinc", "-fno-caret-diagnostics", "-fno-color-diagnostics"}, flags...)
	if cached {
		return c.remembered(ctx, input, flags)
	}
	return c.Run(ctx, input, flags...)
}

// listed holds the results of Macros by key, for a process that has no disk cache.
var listed sync.Map

// Macros returns the text of each macro that clang and its header for OpenCL define. That of one with parameters is
// its own name. The caller must not change the map.
func (c *Command) Macros(ctx context.Context) (map[string]string, error) {
	if c.own != nil {
		return c.own, nil
	}
	flags := []string{"-E", "-dM", "-Xclang", "-finclude-default-header"}
	key := strings.Join(c.key("", flags), "\x00")
	if known, ok := listed.Load(key); ok {
		c.own = known.(map[string]string)
		return c.own, nil
	}
	output, _, err := c.remembered(ctx, "", flags)
	if err != nil {
		return nil, err
	}
	c.own = map[string]string{}
	for _, d := range csource.Directives(output) {
		if len(d.Args) > 1 && !d.Args[1].Spaced {
			c.own[d.Word()] = d.Word()
		} else if len(d.Args) > 0 {
			c.own[d.Word()] = csource.Spell(d.Args[1:])
		}
	}
	listed.Store(key, c.own)
	return c.own, nil
}
