package ir

import "fmt"

// A Kind is the kind of a node.
type Kind uint8

// The kinds of node. Empty and barrier nodes do nothing but carry edges; a fence also keeps what is
// before it from fusing with what is after it. A host node runs a function on the host, which may use the
// buffers in its Args. A wait node ends when something outside the graph does, and a signal node tells
// the outside that all before it has ended. The last four enclose others; see [Control].
const (
	KernelNode Kind = iota
	CopyNode
	FillNode
	BarrierNode
	EmptyNode
	FenceNode
	HostNode
	WaitNode
	SignalNode
	WhileNode
	IfNode
	ElseNode
	EndNode
)

// A kindInfo says what is true of a kind. Each field is described at the method that asks for it.
type kindInfo struct {
	name                                         string
	works, external, blocks, separates, controls bool
}

// kinds has a row for each kind. Their order means nothing.
var kinds = [...]kindInfo{
	KernelNode:  {name: "kernel", works: true},
	CopyNode:    {name: "copy", works: true},
	FillNode:    {name: "fill", works: true},
	BarrierNode: {name: "barrier"},
	EmptyNode:   {name: "empty"},
	FenceNode:   {name: "fence", separates: true},
	HostNode:    {name: "host", separates: true, external: true, blocks: true},
	WaitNode:    {name: "wait", separates: true, external: true, blocks: true},
	SignalNode:  {name: "signal", separates: true, external: true},
	WhileNode:   {name: "while", separates: true, external: true, blocks: true, controls: true},
	IfNode:      {name: "if", separates: true, external: true, blocks: true, controls: true},
	ElseNode:    {name: "else", separates: true, external: true, blocks: true, controls: true},
	EndNode:     {name: "end", separates: true, external: true, blocks: true, controls: true},
}

func (k Kind) info() kindInfo {
	if int(k) >= len(kinds) {
		return kindInfo{name: fmt.Sprintf("invalid(%d)", uint8(k))}
	}
	return kinds[k]
}

// kindNames is for the parser.
var kindNames = func() []string {
	names := make([]string, len(kinds))
	for k, info := range kinds {
		names[k] = info.name
	}
	return names
}()

func (k Kind) String() string { return k.info().name }

// Works reports whether the device does something for such a node: it is a kernel, a copy or a fill.
func (k Kind) Works() bool { return k.info().works }

// External reports whether such a node deals with what is outside the device's queue: it is a host task, a wait, a signal,
// or part of a loop or a branch.
func (k Kind) External() bool { return k.info().external }

// Blocks reports whether such a node may take any time to end, since that is not up to the device.
func (k Kind) Blocks() bool { return k.info().blocks }

// Separates reports whether no work may be moved past such a node: it is a fence, or is external.
func (k Kind) Separates() bool { return k.info().separates }

// Controls reports whether such a node starts, divides or ends a loop or a branch.
func (k Kind) Controls() bool { return k.info().controls }
