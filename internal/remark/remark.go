// Package remark is the catalogue of all that fusec says about a graph, and prints each sentence from its data.
//
// A [Cause] is an entry of the catalogue. A pass that meets one adds the particulars, which gives a [Reason]:
//
//	no := remark.LocalMemory.With(needed, target.LocalBytes)
//
// That is cheap, since a search refuses far more than it reports. Only what is still true in the end is said:
//
//	ctx.Remark(no, first, second)
//
// which prints "blur (g.yaml:7) and sum (g.yaml:8) are not fused: one launch would need 65536 bytes of local memory, …".
// Whoever needs to know more of a remark asks its fields, or [ClassOf] its code, and never reads the sentence.
package remark

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/fusec/fusec/ir"
)

// A Class says what sort of thing a remark tells. It decides where explain puts the remark, and what is at stake.
type Class uint8

// The classes.
const (
	Apart   Class = iota // two nodes do not share a launch
	Asked                // likewise, but since the graph says so, which is no failure where fusion is required
	Unfused              // a node runs from its own source
	Kept                 // an internal buffer stays in device memory
	Tuning               // how the plan was chosen
	Warning              // a likely fault in the graph
)

// Obstacle reports whether such a remark tells why launches are left that the graph did not ask for.
func (c Class) Obstacle() bool { return c == Apart || c == Unfused }

// A Cause is one thing that can be remarked on.
type Cause struct {
	// Code is released, so it is never changed. Causes may share one.
	Code  string
	Class Class
	// Says is the sentence. It may have $first and $second for the labels of the nodes, $kernel for the name of the first
	// one's kernel, $buffer, $access and $other for the accesses, and $1 to $4 for the other particulars.
	Says string
	// Means is the cause's row in docs/remarks.md.
	Means string
	Hints []Hint
}

// A Hint is a change that removes a remark. The tests try each on a sample.
type Hint struct {
	Text string
	// If, unless it is 0, must hold for the change to work. The pass says whether it does, with [Reason.Given].
	If Fact
}

// A Fact is something that a pass knows of one case, and on which a hint depends.
type Fact uint16

// catalogue is complete once the package is initialized.
var catalogue []*Cause

func define(c Cause) *Cause {
	catalogue = append(catalogue, &c)
	return &c
}

// Causes returns the catalogue.
func Causes() []*Cause { return slices.Clone(catalogue) }

// ClassOf returns the class of a remark. One that a program has made up is a warning if it says so, and else [Apart].
func ClassOf(r ir.Remark) Class {
	if r.Warning {
		return Warning
	}
	for _, c := range catalogue {
		if c.Code == r.Code {
			return c.Class
		}
	}
	return Apart
}

// A Reason is a cause with its particulars. Reasons can be compared, so a loop of commands need keep only one.
type Reason struct {
	*Cause
	Buffer   *ir.Buffer
	accesses [2]ir.Site
	details  [4]any
	facts    Fact
}

// With returns the reason that has some particulars: an [*ir.Buffer] for $buffer, an [ir.Site] each for $access and
// $other, and any other comparable values for $1 to $4.
func (c *Cause) With(particulars ...any) *Reason {
	r, accesses, details := &Reason{Cause: c}, 0, 0
	for _, p := range particulars {
		switch p := p.(type) {
		case *ir.Buffer:
			r.Buffer = p
		case ir.Site:
			r.accesses[accesses] = p
			accesses++
		default:
			r.details[details] = p
			details++
		}
	}
	return r
}

// Given notes whether a fact holds, and returns r.
func (r *Reason) Given(f Fact, holds bool) *Reason {
	if holds {
		r.facts |= f
	}
	return r
}

var verbs = map[ir.Op]string{ir.OpLoad: "reads", ir.OpStore: "writes", ir.OpAtomic: "updates"}

// At returns the site of an access of a node, whose memory is known.
func At(n *ir.Node, access *ir.Value) ir.Site {
	return ir.Site{Label: n.Label, Does: verbs[access.Op], Memory: access.Mem.Name, File: access.Pos.File, Line: access.Pos.Line}
}

// About returns the remark that the reason makes on some nodes.
func (r *Reason) About(nodes ...*ir.Node) ir.Remark {
	m := ir.Remark{Code: r.Code, Message: r.sentence(nodes), Warning: r.Class == Warning}
	for _, n := range nodes {
		m.Commands = append(m.Commands, n.Commands...)
	}
	if r.Buffer != nil {
		m.Buffer = r.Buffer.Name
	}
	for _, site := range r.accesses {
		if site != (ir.Site{}) {
			m.Accesses = append(m.Accesses, site)
		}
	}
	var hints []string
	for _, h := range r.Hints {
		if r.facts&h.If == h.If {
			hints = append(hints, h.Text)
		}
	}
	m.Hint = strings.Join(hints, " ")
	return m
}

// sentence leaves a name that stands for nothing as it is, for the tests to find.
func (r *Reason) sentence(nodes []*ir.Node) string {
	return os.Expand(r.Says, func(name string) string {
		detail, _ := strconv.Atoi(name)
		switch {
		case name == "first" && len(nodes) > 0:
			return nodes[0].Label
		case name == "second" && len(nodes) > 1:
			return nodes[1].Label
		case name == "kernel" && len(nodes) > 0 && nodes[0].Kernel != nil:
			return nodes[0].Kernel.Name
		case name == "buffer" && r.Buffer != nil:
			return r.Buffer.Name
		case name == "access" && r.accesses[0] != ir.Site{}:
			return r.accesses[0].String()
		case name == "other" && r.accesses[1] != ir.Site{}:
			return r.accesses[1].String()
		case detail >= 1 && detail <= len(r.details) && r.details[detail-1] != nil:
			return fmt.Sprint(r.details[detail-1])
		}
		return "$" + name
	})
}
