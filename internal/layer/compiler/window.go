//go:build linux

package compiler

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/ir"
)

// The kinds of command and of argument, as in window.h.
const (
	kernelCommand = iota
	copyCommand
	fillCommand
	markerCommand
	barrierCommand
	commandKinds
)

const (
	memoryArgument = iota
	valueArgument
	sizeArgument // local memory, or a null pointer
	captureArgument
	argumentKinds
)

// A window is a question for a plan: commands in the order that they are to run, as shape.c writes them.
type window struct {
	setting
	// now is set if the program waits for the answer.
	now bool
	// updatable is set for a command buffer whose arguments are meant to change.
	updatable bool
	origins   []*origin
	roots     []root
	commands  []command
	// values has those of the arguments, and then a word for each root, which is 1 if the root is doomed.
	values []byte
	// folder, unless it is empty, is where to record the window.
	folder string
}

// The kinds of root, which the driver has other functions for.
const (
	bufferRoot = iota
	svmRoot
	usmRoot
)

// A root is an allocation, or a buffer that is not part of another.
type root struct {
	size int64
	kind int
	// concurrent is [ir.Buffer.Concurrent]. marked is set if the program has made it internal, and the window is all that uses it.
	concurrent, marked bool
	// dead is set if the program has released it, fresh if nothing has used it before, and shared if the program can
	// tell more of it than its commands do.
	dead, fresh, shared bool
	// forecast is the place of its word among the values.
	forecast span
	contents []byte
}

// A span is some of a window's values.
type span struct{ At, Size int }

func (s span) of(values []byte) []byte { return values[s.At:][:s.Size] }

// A code is a kernel of one of the origins.
type code struct {
	origin int
	name   string
}

// title returns what the report calls a kernel. DPC++ gives the mangled name of a C++ type.
func (c code) title() string {
	return strings.TrimPrefix(demangle.Filter(c.name, demangle.NoEnclosingParams, demangle.MaxLength(7)), "typeinfo name for ")
}

// A command that copies has the arguments "to" and "from", and one that fills has "to" and the pattern.
type command struct {
	kind      int
	code      code
	extent    ir.Range
	size      int64
	arguments []argument
	// captures has the words in its values that are addresses in a root, if they are pointers at all.
	captures map[program.Capture]argument
}

type argument struct {
	kind   int
	root   int
	offset int64
	value  span // of a size, only Size is set
}

func readWindow(r *reader) (*window, error) {
	w := &window{setting: readSetting(r)}
	wishes := r.number()
	w.now = wishes&1 != 0
	codes := map[int64]code{}
	for serial := r.number(); serial != 0; serial = r.number() {
		name, sibling := r.text(), r.number()
		codes[serial] = code{codes[sibling].origin, name}
		if sibling == 0 {
			codes[serial], w.origins = code{len(w.origins), name}, append(w.origins, readOrigin(r.bytes()))
		}
	}
	w.updatable = r.number() != 0
	for range r.count() {
		size, flags := r.number(), r.number()
		w.roots = append(w.roots, root{
			size: size, dead: flags&1 != 0, fresh: flags&2 != 0, shared: flags&4 != 0, concurrent: flags&8 != 0, marked: flags&16 != 0, kind: int(flags >> 5),
		})
	}
	end := 0
	for range r.count() {
		w.commands = append(w.commands, w.readCommand(r, codes, &end))
	}
	for i := range w.roots {
		w.roots[i].forecast, end = span{end, word}, end+word
	}
	w.values = r.bytes()
	if wishes&2 != 0 {
		w.folder = r.text()
		for i := range w.roots {
			w.roots[i].contents = r.bytes()
		}
	}
	if r.bad || len(w.values) != end {
		return nil, errMalformed
	}
	return w, nil
}

// readCommand puts the command's values from end on, and moves that.
func (w *window) readCommand(r *reader, codes map[int64]code, end *int) command {
	c := command{kind: r.below(commandKinds), size: r.number(), extent: ir.Range{Global: [3]int64{1, 1, 1}}, captures: map[program.Capture]argument{}}
	if c.kind == kernelCommand {
		c.code, c.size = codes[c.size], 0
		r.bad = r.bad || c.code.name == ""
	}
	c.extent.Dims = r.below(4)
	for d := range c.extent.Dims {
		c.extent.Global[d], c.extent.Local[d], c.extent.Offset[d] = r.number(), r.number(), r.number()
	}
	for d := c.extent.Dims; d < 3 && c.extent.Local[0] != 0; d++ {
		c.extent.Local[d] = 1
	}
	for range r.count() {
		a := argument{kind: r.below(argumentKinds)}
		switch a.kind {
		case captureArgument:
			at := program.Capture{Param: r.below(len(c.arguments)), Offset: r.number()}
			c.captures[at] = argument{root: r.below(len(w.roots)), offset: r.number()}
			continue
		case memoryArgument:
			a.root, a.offset = r.below(len(w.roots)), r.number()
		case valueArgument:
			a.value = span{*end, r.below(maxQuestionBytes)}
			*end += padded(a.value.Size)
		case sizeArgument:
			a.value.Size = r.below(maxQuestionBytes)
		}
		c.arguments = append(c.arguments, a)
	}
	r.bad = r.bad || (c.kind == copyCommand || c.kind == fillCommand) && len(c.arguments) != 2
	return c
}

// shape returns a digest of all that the window has but its values. It is the same in every process.
func (w *window) shape() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%+v %v %v", w.setting, w.updatable, w.commands)
	for _, o := range w.origins {
		fmt.Fprintln(hash, o.digest, o.err)
	}
	for _, r := range w.roots {
		fmt.Fprintln(hash, r.size, r.kind, r.dead, r.fresh, r.shared, r.concurrent, r.marked)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (c command) launches() bool { return c.kind < markerCommand }

func (w *window) launches() int { return lo.CountBy(w.commands, command.launches) }

func (c command) name() string {
	return [commandKinds]string{c.code.title(), "copy", "fill", "marker", "barrier"}[c.kind]
}

// hasAddresses reports whether a kernel may come by some root's address without being given it.
func (w *window) hasAddresses() bool {
	return slices.ContainsFunc(w.roots, func(r root) bool { return r.kind != bufferRoot })
}

func rootName(number int) string { return fmt.Sprint("buffer", number) }

// String names the window by its first few kernels.
func (w *window) String() string {
	const few = 4
	names := lo.Uniq(lo.FilterMap(w.commands, func(c command, _ int) (string, bool) { return c.name(), c.launches() }))
	if len(names) > few {
		names = append(slices.Clip(names[:few]), "…")
	}
	return fmt.Sprintf("%d commands (%s)", w.launches(), strings.Join(names, ", "))
}
