package explainer

import (
	"slices"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/account"
)

// traffic returns what each of some nodes moves, by its first command.
func (r *explainer) traffic(nodes []account.Node) map[int]explain.Traffic {
	byLoad, byCommand := map[int32]explain.Traffic{}, map[int]explain.Traffic{}
	for _, n := range nodes {
		if _, ok := byLoad[n.Load]; !ok {
			byLoad[n.Load] = r.trafficOf(r.Account.Loads[n.Load])
		}
		byCommand[int(n.Command)] = byLoad[n.Load]
	}
	return byCommand
}

func (r *explainer) trafficOf(l account.Load) explain.Traffic {
	t := explain.Traffic{Bytes: l.Bytes()}
	for _, m := range l.Moved {
		name := r.Account.Buffers[m.Buffer]
		if m.Read > 0 && !slices.Contains(t.Reads, name) {
			t.Reads = append(t.Reads, name)
		}
		if m.Written > 0 && !slices.Contains(t.Writes, name) {
			t.Writes = append(t.Writes, name)
		}
	}
	return t
}

// dependences gives each command its traffic and its edges.
func (r *explainer) dependences() {
	for command, t := range r.traffic(r.Account.Commands) {
		if place, ok := r.places[command]; ok {
			r.report.Recorded[place].Traffic = t
			r.report.BytesBefore += t.Bytes
		}
	}
	before := map[int][]int{}
	for _, e := range r.Account.Edges {
		before[int(e.To)] = append(before[int(e.To)], int(e.From))
	}
	for command, list := range before {
		if place, ok := r.places[command]; ok {
			r.report.Recorded[place].After = slices.Sorted(slices.Values(r.placesOf(list)))
		}
	}
}
