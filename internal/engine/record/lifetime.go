package record

import (
	"slices"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
)

// A lifetime is the items that allocate, use and free one allocation.
type lifetime struct {
	alloc, free int // -1 if there is none
	uses        []int
}

// CheckLifetimes checks the uses of memory that nodes allocate. The device is locked.
func (v *Version) CheckLifetimes() error {
	all, order := map[*exec.Allocation]*lifetime{}, []*exec.Allocation{}
	for i, it := range v.Items {
		for _, a := range v.usedBy(it) {
			if !a.ByNode {
				continue
			}
			if all[a] == nil {
				all[a], order = &lifetime{alloc: -1, free: -1}, append(order, a)
			}
			switch l := all[a]; {
			case it.Kind == AllocKind && l.alloc < 0:
				l.alloc = i
			case it.Kind == FreeKind && l.free < 0:
				l.free = i
			case it.Kind == AllocKind || it.Kind == FreeKind:
				return it.Fault(fault.Invalid("it is the second such node for %s", a.Buffer.Name))
			default:
				l.uses = append(l.uses, i)
			}
		}
	}
	followers := make([][]int, len(v.Items))
	for i := 0; order != nil && i < len(v.Items); i++ {
		for _, j := range v.Items[i].After {
			followers[j] = append(followers[j], i)
		}
	}
	for _, a := range order {
		if err := v.checkLifetime(a, all[a], followers); err != nil {
			return err
		}
	}
	v.lifetime = all
	return nil
}

func (v *Version) checkLifetime(a *exec.Allocation, l *lifetime, followers [][]int) error {
	switch {
	case l.alloc < 0 && l.free >= 0:
		return v.Items[l.free].Fault(fault.Invalid("%s is not allocated in this graph", a.Buffer.Name))
	case l.alloc < 0:
		if err := a.Exists(false); err != nil {
			return v.Items[l.uses[0]].Fault(err)
		}
		return nil
	}
	// unreached returns an item that cannot be reached from another, or -1.
	unreached := func(from int, wanted []int, next func(int) []int) int {
		seen := map[int]bool{}
		for work := []int{from}; len(work) > 0 && len(wanted) > 0; work = work[1:] {
			if i := work[0]; !seen[i] {
				seen[i], work, wanted = true, append(work, next(i)...), slices.DeleteFunc(wanted, func(j int) bool { return i == j })
			}
		}
		return append(wanted, -1)[0]
	}
	if i := unreached(l.alloc, slices.Clone(l.uses), func(i int) []int { return followers[i] }); i >= 0 {
		return v.Items[i].Fault(fault.Invalid("it uses %s, and is not ordered after the node that allocates it", a.Buffer.Name))
	}
	if l.free >= 0 {
		if i := unreached(l.free, append(slices.Clone(l.uses), l.alloc), func(i int) []int { return v.Items[i].After }); i >= 0 {
			return v.Items[i].Fault(fault.Invalid("it uses %s, and is not ordered before the node that frees it", a.Buffer.Name))
		}
	}
	return nil
}
