// Package preprocess gives clang a source as the device's compiler sees it.
//
// Two preprocessors may differ in their predefined macros, in their answers to __has_builtin and its kin, and so in
// the files that they include. So a source is settled before clang reads it: its files are put in place, the arms
// of conditionals that the driver does not take are blanked, and the predefined macros that remain in use get the
// driver's values. On a device without cl_khr_fp16, and with the driver's clang at version 15:
//
//	#define HAS(e) cl_khr_##e             #undef __clang_major__
//	#if HAS(fp16)                         #define __clang_major__ 15
//	#define STEP 2                 ─►     #define HAS(e) cl_khr_##e
//	#else                                 #define STEP __clang_major__
//	#define STEP __clang_major__
//	#endif
//
// What cannot be settled is an error that says why, and the program's kernels then run unfused.
package preprocess

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/csource"
	"github.com/fusec/fusec/internal/options"
)

// A Device is what can be learnt of a device's compiler.
type Device struct {
	// Macros returns the expansion of each of the names that the compiler defines.
	Macros func(names []string) (map[string]string, error)
	// Echo is nil if there is no driver to ask.
	Echo Echo
	// Unknown, for a device that is only described, reports whether Macros cannot tell of a name.
	Unknown func(name string) bool
}

// A Source is a text, with its name and its build options.
type Source struct {
	Name, Text string
	Options    options.Options
}

// Settled is a source that includes no file and tests no macro.
type Settled struct {
	// Text has the definitions of the -D options too, and keeps the source's line numbers.
	Text string
	// Files are those that were included.
	Files []*csource.File
}

// A settler settles one source.
type settler struct {
	ctx    context.Context
	device Device
	// clang is nil if there is none, and the driver then evaluates every condition.
	clang *clang.Command
	*tree
	macros map[string]macro
}

func newSettler(ctx context.Context, c *clang.Command, d Device, src Source) (*settler, error) {
	t, err := newTree(src)
	return &settler{ctx: ctx, device: d, clang: c, tree: t, macros: map[string]macro{}}, err
}

// ForDriver settles a source as far as the device's own compiler needs, to build it without its files.
func ForDriver(ctx context.Context, c *clang.Command, d Device, src Source) (Settled, error) {
	s, err := newSettler(ctx, c, d, src)
	if err != nil {
		return Settled{}, err
	}
	return s.settle()
}

// ForClang returns a text that means to clang what the source means to the device's compiler.
func ForClang(ctx context.Context, c *clang.Command, d Device, src Source) (string, error) {
	s, err := newSettler(ctx, c, d, src)
	if err != nil {
		return "", err
	}
	settled, err := s.settle()
	if err != nil {
		return "", err
	}
	if err := s.learnValues(settled.Text); err != nil {
		return "", err
	}
	return s.definitions() + settled.Text, nil
}

// roundLimit bounds how often the conditions are evaluated. Each round but the last opens one more file.
const roundLimit = 128

func (s *settler) settle() (Settled, error) {
	for range roundLimit {
		reached, err := s.evaluate()
		if err != nil {
			return Settled{}, err
		}
		i := slices.IndexFunc(s.closed, func(at *site) bool { return reached.has(at.number) })
		if i < 0 {
			return s.flatten(reached)
		}
		if err := s.follow(s.closed[i], reached[s.closed[i].number]); err != nil {
			return Settled{}, err
		}
	}
	return Settled{}, fmt.Errorf("it has more than %d includes that a macro names, or that a file makes of itself", roundLimit)
}

// errForDriver marks conditions that clang cannot evaluate in the driver's place.
var errForDriver = errors.New("only the driver can evaluate its conditions")

// evaluate finds which witnesses the device's compiler would reach. clang is tried first, with the driver's macros:
// those are asked for once for all programs, where the driver would have to build a probe for each.
func (s *settler) evaluate() (witnesses, error) {
	if s.certain() {
		return s.all(), nil
	}
	if s.clang != nil {
		reached, err := s.byClang()
		if s.device.Echo == nil || !errors.Is(err, errForDriver) {
			return reached, err
		}
	}
	if s.device.Echo == nil {
		return nil, clang.ErrMissing
	}
	return s.byDriver()
}

func sorted[V any](set map[string]V) []string { return slices.Sorted(maps.Keys(set)) }
