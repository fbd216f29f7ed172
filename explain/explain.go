// Package explain holds the account of what fusec did to a graph and why it did no more, and writes that as
// text, as a web page, or for Graphviz. Get one from Executable.Explain in package fusec.
package explain

import "github.com/fusec/fusec/ir"

// A Report is the account of one finalized graph. Its JSON form is that of "fusec explain --json".
//
// Bytes are those that launches move to and from device memory, if caches see to it that none moves twice in one
// direction within a launch. A kernel that cannot be analysed counts as reading and writing all of its buffers.
type Report struct {
	// Title heads the page and the picture. It is for the caller to set.
	Title  string `json:"-"`
	Device string `json:"device"`
	// Commands counts the kernels, copies and fills that were recorded, and Launches those that are left.
	Commands        int      `json:"commands"`
	Launches        int      `json:"launches"`
	Internalized    []string `json:"internalized"`
	BarriersRemoved int      `json:"barriers_removed"`
	BytesBefore     int64    `json:"bytes_before"`
	BytesAfter      int64    `json:"bytes_after"`
	// Recorded has the graph's nodes at their IDs, and then what those bring with them, such as a sub-graph's.
	Recorded []Command `json:"recorded"`
	// Groups are in an order in which they can run.
	Groups  []Group  `json:"groups"`
	Remarks []Remark `json:"remarks"`
	// IfInternal is nil unless marking more buffers internal would take them out of device memory.
	IfInternal *Trial `json:"if_internal,omitempty"`
	// Passes starts with the graph as it was recorded.
	Passes []Pass `json:"-"`
}

// A Command is a node of the graph as it was recorded.
type Command struct {
	// Kind is that of its [ir.Node]. Name is its kernel's, or else says what it is, and Place is where it was made.
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Place string `json:"place"`
	// After numbers the commands that it depends on; where nothing is fused, those that it was recorded after.
	After []int `json:"after,omitempty"`
	// Group numbers the group that does its work. It is -1 if the command is gone, since nothing needs it.
	Group int `json:"group"`
	Traffic
	// Source is the definition of its kernel, and of the functions that this calls.
	Source []Line `json:"-"`
}

// Traffic is what a command or a launch does to device memory.
type Traffic struct {
	// Reads and Writes name buffers.
	Reads  []string `json:"reads,omitempty"`
	Writes []string `json:"writes,omitempty"`
	Bytes  int64    `json:"bytes"`
}

// A Group is the commands that share a launch; or one node that launches nothing, such as a fence or a host task.
type Group struct {
	Kind string `json:"kind"`
	// Commands numbers those in [Report.Recorded], and After the groups that it waits for.
	Commands []int `json:"commands"`
	After    []int `json:"after,omitempty"`
	// Global and Local are a kernel's range. Local is empty where the driver chooses.
	Global []int64 `json:"global,omitempty"`
	Local  []int64 `json:"local,omitempty"`
	Traffic
	// Internalized names the buffers of its commands that no longer touch device memory.
	Internalized []string `json:"internalized,omitempty"`
	// Code is the generated OpenCL C. It is empty if the command runs as it was recorded.
	Code string `json:"-"`
}

// A Remark is one of Finalize's, with the lines behind it. Its Commands number those in [Report.Recorded].
type Remark struct {
	ir.Remark
	// Lines are those of the accesses that the message names; if it names none, those that made its commands.
	Lines []Line `json:"lines,omitempty"`
	// Hint says what would remove the obstacle.
	Hint string `json:"hint,omitempty"`
}

// A Line is a line of a source file. Text is empty if the file is not at hand.
type Line struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// A Trial is what the passes made of the graph with some more buffers marked internal, all of them together.
type Trial struct {
	// Buffers were all internalized.
	Buffers  []string `json:"buffers"`
	Launches int      `json:"launches"`
	Bytes    int64    `json:"bytes"`
}

// A Pass is one step of the pipeline.
type Pass struct {
	Name string
	// IR prints the graph as the pass left it.
	IR func() string
}
