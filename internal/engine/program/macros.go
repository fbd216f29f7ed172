package program

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/preprocess"
)

// preprocessor returns what can be learnt of how the device's compiler preprocesses a source with some options.
func (d *Builder) preprocessor(opts options.Options) preprocess.Device {
	if d.Described {
		return describedPreprocessor(d.Info(), opts)
	}
	// A probe has the definitions in its text, and is not to fail for a warning.
	opts.Other = slices.DeleteFunc(slices.Clone(opts.Other), func(flag string) bool { return flag == "-Werror" || flag == "-w" })
	whole := opts.Driver() + " -w"
	opts.Includes = nil
	flags := opts.Driver() + " -w"
	return preprocess.Device{
		Macros: func(names []string) (map[string]string, error) { return d.askMacros(flags, names) },
		Echo:   func(text string) (string, error) { return d.echo(whole, text) },
	}
}

// clang returns the command that reads a source with some options for the device.
func (d *Builder) clang(opts options.Options) (*clang.Command, error) {
	return clang.New(opts, d.lacksDouble())
}

func (d *Builder) lacksDouble() bool { return !slices.Contains(d.Info().Extensions, "cl_khr_fp64") }

// An answer may be much longer than its question, but not beyond echoLimit bytes.
const echoLimit = 16 << 20

// echo is a [preprocess.Echo] with some build options.
func (d *Builder) echo(flags, text string) (string, error) {
	source := preprocess.Probe(text)
	if strings.Contains(text, `__has_include(`) || strings.Contains(text, `__has_include (`) {
		// Programs are shared by their text, and a file may have come or gone since another was built.
		id, err := d.Serial()
		if err != nil {
			return "", err
		}
		source += fmt.Sprintf("// %d\n", id)
	}
	for size := 1024; size <= echoLimit; size *= 4 {
		built, err := d.Context.Build(source, flags)
		if err != nil {
			return "", fmt.Errorf("%s", fault.Gist(err))
		}
		answer, err := d.Probe(built, size, size)
		if text, _, whole := bytes.Cut(answer, []byte{0}); whole || err != nil {
			return string(text), err
		}
	}
	return "", fmt.Errorf("the answer has more than %d MiB", echoLimit>>20)
}

// A macroCache remembers answers, by build options and name. An undefined name has nil.
type macroCache struct {
	sync.Mutex
	known map[[2]string]*string
}

// askMacros returns the expansion of each of the names that the device's compiler defines, given some build options.
func (d *Builder) askMacros(flags string, names []string) (map[string]string, error) {
	d.macros.Lock()
	defer d.macros.Unlock()
	if d.macros.known == nil {
		d.macros.known = map[[2]string]*string{}
	}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, ok := d.macros.known[[2]string{flags, name}]
		return ok
	})
	if len(missing) > 0 {
		echo := preprocess.Echo(func(text string) (string, error) { return d.echo(flags, text) })
		answers, err := echo.Macros(missing)
		if err != nil {
			return nil, err
		}
		for _, name := range missing {
			d.macros.known[[2]string{flags, name}] = nil
		}
		for name, text := range answers {
			d.macros.known[[2]string{flags, name}] = &text
		}
	}
	defined := map[string]string{}
	for _, name := range names {
		if text := d.macros.known[[2]string{flags, name}]; text != nil {
			defined[name] = *text
		}
	}
	return defined, nil
}
