package pass

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Remark notes something about some nodes, unless it has been said, as it will have in a loop of commands.
func (c *Context) Remark(code string, nodes []*ir.Node, format string, args ...any) {
	c.add(ir.Remark{Code: code, Message: fmt.Sprintf(format, args...)}, nodes)
}

// Warn is Remark for a likely fault in the graph.
func (c *Context) Warn(code string, nodes []*ir.Node, format string, args ...any) {
	c.add(ir.Remark{Code: code, Message: fmt.Sprintf(format, args...), Warning: true}, nodes)
}

func (c *Context) add(r ir.Remark, nodes []*ir.Node) {
	key := [2]string{r.Code, r.Message}
	if c.said[key] {
		return
	}
	if c.said == nil {
		c.said = map[[2]string]bool{}
	}
	for _, n := range nodes {
		r.Commands = append(r.Commands, n.Commands...)
	}
	c.said[key], c.Remarks = true, append(c.Remarks, r)
}

// Retract takes back the remarks for which f is true.
func (c *Context) Retract(f func(ir.Remark) bool) { c.Remarks = slices.DeleteFunc(c.Remarks, f) }

var andMore = regexp.MustCompile(` and \d+ more$`)

// Label returns that of a launch that does several commands, given that of the first node in it.
func Label(first string, commands int) string {
	return fmt.Sprintf("%s and %d more", andMore.ReplaceAllString(first, ""), commands-1)
}

// Describe says what an access of a node does, and where.
func Describe(n *ir.Node, x *access.Access) string {
	verb := map[ir.Op]string{ir.OpLoad: "reads", ir.OpStore: "writes", ir.OpAtomic: "updates"}[x.Op]
	text := fmt.Sprintf("%s %s %s", n.Label, verb, x.Mem.Name)
	if x.Pos.Line > 0 {
		text += " at " + x.Pos.String()
	}
	return text
}

var description = regexp.MustCompile(` (?:reads|writes|updates) [^,]+? at (.+?):(\d+)(?:, | and |$)`)

// Described yields the position of each access that [Describe] put into a message, with the text up to the end of its label.
func Described(message string) iter.Seq2[string, ir.Pos] {
	return func(yield func(string, ir.Pos) bool) {
		for _, m := range description.FindAllStringSubmatchIndex(message, -1) {
			line, _ := strconv.Atoi(message[m[4]:m[5]])
			if !yield(message[:m[0]], ir.Pos{File: message[m[2]:m[3]], Line: line}) {
				return
			}
		}
	}
}
