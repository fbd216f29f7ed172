package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
	"github.com/fusec/fusec/passes"
)

// A launch is a guess at how a kernel is run, over n work-items in each of its dimensions.
type launch struct {
	dims    int
	local   []int
	args    []argument
	problem string // why the kernel cannot be launched
}

type argument struct {
	fusec.Param
	text       string // of a value
	localBytes int
	// A pointer has margin elements before it, and count from it on.
	margin, count amount
	read, unsure  bool
}

// elementSize returns the bytes that a pointer points to; where the type does not say, those of a large struct.
func (a argument) elementSize() int64 {
	t, _ := number.TypeNamed(a.Type)
	return cmp.Or(a.Size, t.Size(), 64)
}

// An amount is a number of elements, and an expression for it.
type amount struct {
	text  string
	value int64
}

func amounts(size int) []amount {
	n := int64(size)
	return []amount{
		{"0", 0}, {"1", 1}, {"n", n}, {"2 * n", 2 * n}, {"4 * n", 4 * n}, {"16 * n", 16 * n},
		{"n * n", n * n}, {"2 * n * n", 2 * n * n}, {"4 * n * n", 4 * n * n}, {"16 * n * n", 16 * n * n},
		{"n * n * n", n * n * n}, {"4 * n * n * n", 4 * n * n * n},
	}
}

const (
	// mostBytes bounds a guessed buffer. The trial launch has that much on either side of each pointer.
	mostBytes = 128 << 20
	far       = 1 << 48
)

// sizeName matches the names that people give to counts and to the distances between rows.
var sizeName = regexp.MustCompile(`(?i)^(?:[nmkwh]|n[xyzijk]|ld\w)$|^n_|num|count|size|len|width|height|depth|rows|cols|columns|pitch|dim|elements|items`)

func dimensions(k *fusec.Kernel) int {
	dims := 1
	for v := range ir.Walk(k.IR().Body) {
		if v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID || v.Op == ir.OpGroupID {
			dims = max(dims, int(v.Int)+1)
		}
	}
	for d, size := range k.RequiredLocal() {
		dims = max(dims, lo.Ternary(size > 1, d+1, 1))
	}
	return dims
}

// pickSize returns n: small enough to run at once, and a multiple of every group size that a kernel requires.
func pickSize(kernels []*fusec.Kernel) int {
	n := 256
	if slices.ContainsFunc(kernels, func(k *fusec.Kernel) bool { return dimensions(k) == 3 }) {
		n = 64
	}
	for _, k := range kernels {
		for _, size := range k.RequiredLocal() {
			for step := n; size > 0 && n%size != 0; {
				n += step
			}
		}
	}
	return n
}

// guess tries smaller and smaller work-groups, since a kernel's own local arrays may bound them.
func guess(ctx context.Context, d *fusec.Device, k *fusec.Kernel, n int) (l launch) {
	l.dims = dimensions(k)
	for side := []int{64, 8, 4}[l.dims-1]; side > 0; side /= 2 {
		l.local, l.problem = slices.Repeat([]int{side}, l.dims), ""
		if need := k.RequiredLocal(); need[0] > 0 {
			l.local, side = need[:l.dims], 1
		}
		err := l.try(ctx, d, k, n)
		if err == nil {
			break
		}
		l.problem = err.Error()
	}
	if code := k.IR(); code.Opaque == "" && !traits.ObservesGroup(code) && k.RequiredLocal()[0] == 0 {
		l.local = nil
	}
	return l
}

// try records the launch on memory that is never allocated, and sees how far it reaches into that.
func (l *launch) try(ctx context.Context, d *fusec.Device, k *fusec.Kernel, n int) error {
	l.args = nil
	var values []any
	for _, p := range k.Params() {
		a := argument{Param: p}
		switch {
		case p.Type == "sampler_t" || imageType.MatchString(p.Type):
			return fmt.Errorf("only the Go API can pass its %s", p.Type)
		case p.Space == ir.Private && p.Size == 0:
			return fmt.Errorf("the size of %s is not known", p.Type)
		case p.Space == ir.Private:
			values = append(values, a.guessValue(n))
		case p.Space == ir.Local:
			values = append(values, fusec.Local(1))
		default:
			memory, err := fusec.Alloc[byte](d, 2*mostBytes, fusec.Internal(), fusec.Named(p.Name))
			if err != nil {
				return err
			}
			defer memory.Free()
			values = append(values, memory.Add(mostBytes))
		}
		l.args = append(l.args, a)
	}
	g := d.NewGraph()
	if _, err := g.Add(fusec.Launch(k, fusec.Items(slices.Repeat([]int{n}, l.dims)...).In(l.local...), values...)); err != nil {
		return errors.Unwrap(err)
	}
	trial := g.IR()
	for i, a := range trial.Nodes[0].Args {
		if a.Kind == ir.LocalArg {
			trial.Nodes[0].Args[i].Size = mostBytes
		}
	}
	accesses, err := analyze(ctx, trial, d.Info().Target)
	if err != nil {
		return err
	}
	var local int64
	for i := range l.args {
		a := &l.args[i]
		own := lo.Filter(accesses, func(x *access.Access, _ int) bool { return x.Mem.Name == a.Name && x.Mem.Size >= mostBytes })
		if a.Space == ir.Local {
			a.fitLocal(own, lo.Product(l.local), d.Info().LocalBytes)
			local += int64(a.localBytes)
		} else if a.Space != ir.Private {
			if err := a.fit(own, accesses != nil, n); err != nil {
				return err
			}
		}
	}
	if local > d.Info().LocalBytes {
		return errors.New("it needs more local memory than the device has")
	}
	return nil
}

var imageType = regexp.MustCompile(`^image[123]d\w*_t$`)

// analyze returns the accesses of a graph's one launch, or nil if they cannot be known.
func analyze(ctx context.Context, g *ir.Graph, target ir.Target) (accesses []*access.Access, _ error) {
	_, err := passes.Run(ctx, g, passes.Options{Target: target, Mode: passes.Never, Observe: func(name string, _ time.Duration, g *ir.Graph) {
		if n := g.Nodes[0]; name == "specialize" && !n.Alone && n.Kernel != nil {
			accesses = access.Analyze(n.Kernel, n.Range).Accesses()
		}
	}})
	if _, ok := errors.AsType[*ir.GraphError](err); ok {
		return nil, errOutside
	}
	return accesses, err
}

var errOutside = errors.New("with guessed arguments, it would reach outside its memory")

// guessValue gives n to what is named like a size, and 1 to all else, which is safe as a step or a divisor.
func (a *argument) guessValue(n int) any {
	if a.Fields == nil {
		a.text = fmt.Sprintf("{bytes: %q}", strings.Repeat("00", int(a.Size)))
		return make(fusec.Raw, a.Size)
	}
	text, value := "1", 1
	if t, ok := number.TypeNamed(a.Type); ok && t.IsFloat() {
		text = "1.0"
	} else if ok && t.LaneSize() > 1 && sizeName.MatchString(a.Name) {
		text, value = "n", n
	}
	a.text = text
	if len(a.Fields) > 1 {
		a.text = "[" + strings.Repeat(text+", ", len(a.Fields)-1) + text + "]"
	}
	return slices.Repeat([]int{value}, len(a.Fields))
}

func avoid(accesses []*access.Access, start, end int64) bool {
	return lo.EveryBy(accesses, func(x *access.Access) bool { return x.Avoids(start, end) })
}

// fit picks the least amounts that hold a pointer's accesses. An index that comes from memory has no bounds,
// but is small as long as that memory is zero; so is the room for it.
func (a *argument) fit(accesses []*access.Access, known bool, n int) error {
	size := a.elementSize()
	choices := lo.Filter(amounts(n), func(c amount, _ int) bool { return c.value*size <= mostBytes/2 })
	if len(choices) < 2 {
		return errOutside
	}
	bounded, unbounded := lo.FilterReject(accesses, func(x *access.Access, _ int) bool {
		return x.Offset.Known() || x.Avoids(-far, mostBytes/2) && x.Avoids(mostBytes+mostBytes/2, far)
	})
	var before, after bool
	a.margin, before = lo.Find(choices, func(c amount) bool { return avoid(bounded, -far, mostBytes-c.value*size) })
	a.count, after = lo.Find(choices[1:], func(c amount) bool { return avoid(bounded, mostBytes+c.value*size, far) })
	a.read, a.unsure = !known || slices.ContainsFunc(accesses, (*access.Access).Reads), !known || len(unbounded) > 0 || !before || !after
	if !before {
		a.margin = choices[0]
	}
	if roomy, _, _ := lo.FindLastIndexOf(choices, func(c amount) bool { return c.value <= int64(4*n*n) }); a.unsure && a.count.value < roomy.value {
		a.count = roomy
	}
	if slices.ContainsFunc(accesses, func(x *access.Access) bool {
		return x.Outside(mostBytes + a.count.value*size)
	}) {
		return errOutside
	}
	return nil
}

// fitLocal gives each work-item an element, or as many more as the accesses are proved to need.
func (a *argument) fitLocal(accesses []*access.Access, group int, most int64) {
	least := int64(group) * a.elementSize()
	a.localBytes = int(least)
	for size := least; size <= most; size *= 2 {
		if avoid(accesses, size, far) {
			a.localBytes = int(size)
			return
		}
	}
	if slices.ContainsFunc(accesses, func(x *access.Access) bool { return x.Outside(least) }) {
		a.localBytes = int(most + 1)
	}
}
