package ir

import "errors"

// A Control belongs to the nodes that enclose a loop or a branch:
//
//	while ─► body ─► end
//	if ─► body ─► else ─► other body ─► end
//
// A node is inside if it comes after the first of them and before the last. The first argument of the first is the condition:
// a [LoadArg] of an integer, which is true unless it is zero. Their other arguments are the buffers whose contents must outlast
// a body, and which a pass must take them to read and write, as it does a host node's. So what is right for a body that runs once
// is right for any number of trips.
type Control struct {
	// ID is the same for the nodes of one loop or branch, and for no others.
	ID int
	// Limit is the most trips that a loop may make.
	Limit int64
	// Guarded is set for a loop whose body does nothing by itself once the condition is false.
	Guarded bool
}

func (n *Node) verifyControl() error {
	if n.Kind != WhileNode && n.Kind != IfNode {
		return nil
	}
	if len(n.Args) == 0 || n.Args[0].Kind != LoadArg || Int(n.Args[0].Size) == Void || n.Args[0].Offset%n.Args[0].Size != 0 {
		return errors.New("its first argument must load an aligned integer")
	}
	if n.Control.Limit < 0 {
		return errors.New("its limit is negative")
	}
	return nil
}
