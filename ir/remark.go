package ir

import "fmt"

// A Remark tells why something was not done, or warns of something in the graph. Its Message is printed from what
// the other fields hold, and may be worded otherwise in another release.
type Remark struct {
	// Code is stable from release to release.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Commands numbers the recorded commands that the remark is about.
	Commands []int `json:"commands,omitempty"`
	// Warning marks a likely fault in the graph.
	Warning bool `json:"warning,omitempty"`
	// Buffer names the buffer that it is about, if there is one, and Accesses are those that stand in the way.
	Buffer   string `json:"buffer,omitempty"`
	Accesses []Site `json:"accesses,omitempty"`
	// Bytes is what is at stake: how many of the bytes that a run moves to and from device memory the obstacle
	// accounts for, in all the trips of a loop together.
	Bytes int64 `json:"bytes,omitempty"`
	// Hint says what would remove the remark. It is empty if nothing is known to.
	Hint string `json:"hint,omitempty"`
}

// A Site is an access in the source of a command.
type Site struct {
	// Label is that of the node that makes the access.
	Label string `json:"label"`
	// Does is "reads", "writes" or "updates", and Memory names a buffer or a kernel's own array.
	Does   string `json:"does"`
	Memory string `json:"memory"`
	// Line is 0 if the place is not known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Pos returns the place of the access.
func (s Site) Pos() Pos { return Pos{File: s.File, Line: s.Line} }

func (s Site) String() string {
	text := fmt.Sprintf("%s %s %s", s.Label, s.Does, s.Memory)
	if s.Line > 0 {
		text += " at " + s.Pos().String()
	}
	return text
}

// A GraphError is a fault in a graph that the passes found.
type GraphError struct {
	// Code is stable from release to release.
	Code    string
	Message string
	// Commands numbers the recorded commands at fault.
	Commands []int
}

func (e *GraphError) Error() string { return e.Message }
