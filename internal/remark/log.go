package remark

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// A Log collects the remarks of one run of the passes. The zero Log is empty.
type Log struct {
	entries []*Entry
	said    map[[2]string]*Entry // by code and message
}

// An Entry is a remark, with all that it stands for: what the trips of a loop repeat is said once.
type Entry struct {
	ir.Remark
	Reason Reason
	// Cases has, for each time that it was said, a command of its first node and one of its last.
	Cases [][2]int
}

// Remark says something about some nodes. Those of a pair are in the order in which they run.
func (l *Log) Remark(why *Reason, nodes ...*ir.Node) {
	key := [2]string{why.Code, why.sentence(nodes)}
	e := l.said[key]
	if e == nil {
		if l.said == nil {
			l.said = map[[2]string]*Entry{}
		}
		e = &Entry{Remark: why.About(nodes...), Reason: *why}
		l.said[key], l.entries = e, append(l.entries, e)
	}
	if len(nodes) == 0 {
		return
	}
	first, last := nodes[0].Commands, nodes[len(nodes)-1].Commands
	if len(first) > 0 && len(last) > 0 {
		e.Cases = append(e.Cases, [2]int{first[0], last[0]})
	}
}

// Retract takes back the remarks for which f is true. They are not made again.
func (l *Log) Retract(f func(ir.Remark) bool) {
	l.entries = slices.DeleteFunc(l.entries, func(e *Entry) bool { return f(e.Remark) })
}

// Entries returns what has been said, in order.
func (l *Log) Entries() []*Entry { return l.entries }

// Remarks is Entries without what only the passes need.
func (l *Log) Remarks() (list []ir.Remark) {
	for _, e := range l.entries {
		list = append(list, e.Remark)
	}
	return list
}
