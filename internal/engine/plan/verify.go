package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/ir"
)

// Alignment divides the offset of every [Place]. A sub-buffer must start at a multiple of the device's base address
// alignment, which is a power of two and no larger than a page.
const Alignment = 4096

// Admits fails unless a run on a device, with allocations of some sizes and some values for the slots, meets the conditions.
func (p *Plan) Admits(device, platform string, memory []int64, values [][]byte) error {
	c := p.Conditions
	switch {
	case device != c.Device || platform != c.Platform:
		return fault.Invalid("the plan was made for %q of %q, and this device is %q of %q", c.Device, c.Platform, device, platform)
	case !p.fits(memory):
		return fault.Invalid("the plan needs allocations of %v bytes, and has %v", c.Memory, memory)
	case len(values) != len(c.Slots):
		return fault.Invalid("the plan needs %d values, and has %d", len(c.Slots), len(values))
	}
	for i, size := range c.Slots {
		if size != 0 && size != int64(len(values[i])) {
			return fault.Invalid("slot %d of the plan needs %d bytes, and has %d", i+1, size, len(values[i]))
		}
	}
	return nil
}

// fits compares the sizes of allocations with the conditions. A transient one only stands for a place in a pool.
func (p *Plan) fits(memory []int64) bool {
	for i, bytes := range memory {
		if i >= len(p.Conditions.Memory) || bytes != p.Conditions.Memory[i] && p.Buffers[i].Lifetime != Transient {
			return false
		}
	}
	return len(memory) == len(p.Conditions.Memory)
}

// Verify checks that all that a Plan names exists, that each buffer in use has memory, and that no order of the steps
// which keeps their edges has two buffers in the same bytes at once.
func (p *Plan) Verify() error {
	if len(p.Conditions.Memory) > len(p.Buffers) {
		return errors.New("its conditions name more allocations than it has buffers")
	}
	for i, b := range p.Buffers {
		if err := p.verifyBuffer(i); err != nil {
			return fmt.Errorf("buffer %d (%s): %w", i, b.Name, err)
		}
	}
	ends, err := p.Ends()
	if err != nil {
		return err
	}
	enclosed := -1 // the last step of the latest loop or branch
	for i := range p.Steps {
		if err := cmp.Or(p.verifyOrder(i, enclosed), p.verifyWork(&p.Steps[i])); err != nil {
			return fmt.Errorf("step %d (%s): %w", i, p.Steps[i].Label, err)
		}
		if end, starts := ends[i]; starts {
			enclosed = max(enclosed, end)
		}
	}
	return cmp.Or(p.verifySizing(), p.verifyTurns())
}

func (p *Plan) verifyBuffer(i int) error {
	b, given := p.Buffers[i], i < len(p.Conditions.Memory)
	switch at := b.Place; {
	case b.Bytes < 0 || given && b.Bytes != p.Conditions.Memory[i]:
		return errors.New("its size is negative, or not that of its allocation")
	case at == nil && b.Used && (!given || b.Lifetime == Transient):
		return errors.New("it has no memory")
	case at == nil:
	case !b.Internal:
		return errors.New("it is in a pool, and is not internal")
	case at.Pool < 0 || at.Pool >= len(p.Pools) || b.Mappable != p.Pools[at.Pool].Mappable:
		return errors.New("there is no such pool, or that is of another kind of memory")
	case at.Offset < 0 || at.Offset%Alignment != 0 || at.Offset > p.Pools[at.Pool].Bytes-b.Bytes:
		return errors.New("it is not aligned, or not inside its pool")
	}
	return nil
}

func (p *Plan) verifyOrder(i, enclosed int) error {
	s := &p.Steps[i]
	if slices.ContainsFunc(s.After, func(j int) bool { return j < 0 || j >= i }) {
		return errors.New("it has an edge from no earlier step")
	}
	if i <= enclosed {
		if s.Stage != p.Steps[i-1].Stage || s.Kind == Signal {
			return errors.New("it is in a loop or a branch, and is a signal or of another stage")
		}
		return nil
	}
	next, same := 0, false
	if i > 0 {
		before := &p.Steps[i-1]
		next, same = before.Stage+1, s.Stage == before.Stage && !s.Kind.MeetsOutside() && !before.Kind.MeetsOutside()
	}
	if s.Stage != next && !same {
		return errors.New("its stage is out of order, or holds more than one step and meets the outside")
	}
	return nil
}

func (p *Plan) verifyWork(s *Step) error {
	for i, a := range s.Args {
		if !p.suits(s, a, lo.Ternary(s.Kind.Opens() && i > 0, 0, s.Size)) {
			return fmt.Errorf("argument %d is malformed, or names memory or a slot that the plan does not have", i)
		}
	}
	transfers := len(s.Args) == 2 && s.Args[0].Kind == BufferArg && s.Size > 0
	switch s.Kind {
	case Kernel:
		r := ir.Range(s.Range)
		if !r.Uniform() {
			r.Local = [3]int64{}
		}
		if s.Program < 0 || s.Program >= len(p.Programs) || s.Kernel == "" {
			return errors.New("it is no kernel of a program")
		}
		return r.Verify()
	case Copy:
		if !transfers || s.Args[1].Kind != BufferArg {
			return errors.New("a copy takes a size and two buffers")
		}
	case Fill:
		if !transfers || len(s.Args[1].Value) == 0 || s.Size%int64(len(s.Args[1].Value)) != 0 {
			return errors.New("a fill takes a buffer, and a pattern that divides its size")
		}
	case Host, Wait, Signal:
		if len(s.Commands) != 1 {
			return errors.New("it must be one command")
		}
	case While, If:
		if len(s.Commands) != 1 || len(s.Args) == 0 || s.Args[0].Kind != BufferArg || ir.Int(s.Size) == ir.Void || s.Limit < 0 {
			return errors.New("it must be one command, with an integer as its condition, and no negative limit")
		}
	case Join, Else, End:
	default:
		return fmt.Errorf("there is no kind %q", s.Kind)
	}
	return nil
}

func (p *Plan) suits(s *Step, a Arg, size int64) bool {
	switch a.Kind {
	case BufferArg:
		return a.Buffer >= 0 && a.Buffer < len(p.Buffers) && p.Buffers[a.Buffer].Used && s.Size >= 0 &&
			a.Offset >= 0 && a.Offset <= p.Buffers[a.Buffer].Bytes-size && (a.Offset == 0 || s.Kind != Kernel)
	case SlotArg:
		return a.Slot > 0 && a.Slot <= len(p.Conditions.Slots) && p.Conditions.Slots[a.Slot-1] > 0
	case SizeArg:
		return p.Sizing != nil && a.Slot > 0 && a.Slot <= len(p.Sizing.Scalars) && ir.Int(a.Size) != ir.Void
	case ValueArg:
		return len(a.Value) > 0
	case LocalArg:
		return a.Size > 0
	}
	return a.Kind == NullArg
}

// verifyTurns checks that each buffer in a pool is ordered after those that had its bytes last.
func (p *Plan) verifyTurns() error {
	uses, order := p.uses(func(b Buffer) bool { return b.Place != nil })
	pools := make([]tenancy, len(p.Pools))
	for _, i := range order {
		b := p.Buffers[i]
		for _, j := range pools[b.Place.Pool].take(i, b.Place.Offset, b.Place.Offset+b.Bytes) {
			last := p.sinks(uses[j])
			for _, first := range p.sources(uses[i]) {
				if slices.Contains(last, first) || !reaches(last, first, func(s int) []int { return p.Steps[s].After }) {
					return fmt.Errorf("%s and %s share memory, and no edges keep their uses apart", p.Buffers[j].Name, b.Name)
				}
			}
		}
	}
	return nil
}

// A tenancy says which buffer had each byte of a pool last.
type tenancy []lease

type lease struct {
	buffer     int
	start, end int64
}

// take gives a buffer some bytes, and returns the buffers that had them.
func (t *tenancy) take(buffer int, start, end int64) (before []int) {
	kept := tenancy{{buffer, start, end}}
	for _, l := range *t {
		if max(l.start, start) >= min(l.end, end) {
			kept = append(kept, l)
			continue
		}
		before = append(before, l.buffer)
		kept = append(kept, lease{l.buffer, l.start, start}, lease{l.buffer, end, l.end})
	}
	*t = slices.DeleteFunc(kept, func(l lease) bool { return l.start >= l.end })
	return lo.Uniq(before)
}
