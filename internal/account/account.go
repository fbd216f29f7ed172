// Package account keeps what only the passes know of a graph, and what an explanation needs: the bytes that each
// command and each launch moves, and the true dependences between the commands. From those it also works out the bytes
// at stake in each remark.
//
// Every run of the passes keeps one, so it is small, and is made from analyses that the passes need anyway. The trips
// of a loop share their rows: for 1,000 steps of "scale a into t, add t to b", fused into one launch, it holds
//
//	Loads     0: {a read, t written}   1: {t read, b read and written}   2: {a read, b read and written}
//	Commands  {0, load 0} {1, load 1} {2, load 0} …
//	Launches  {0, load 2}
package account

// An Account is plain data, which is cached with its plan. It knows a node by the first of its commands, and a buffer
// by its place in the graph's list, to which the passes only add.
type Account struct {
	// Passes names those that ran.
	Passes []string
	// Buffers has their names.
	Buffers []string
	Loads   []Load
	// Commands has the recorded nodes that move anything, in an order in which they can run, and Launches those that are left.
	Commands, Launches []Node
	// Edges are the true dependences between the commands; where nothing is fused, the recorded edges.
	Edges []Edge
}

// A Node gives a node its place in [Account.Loads].
type Node struct{ Command, Load int32 }

// An Edge says that one command must finish before another starts.
type Edge struct{ From, To int32 }

// A Load is what a launch does to device memory.
type Load struct {
	Moved []Moved
	// Assumed is set for a kernel that was not analysed, which counts as reading and writing all of its buffers.
	Assumed bool
}

// Moved is the bytes of one buffer that a launch reads and writes, if caches see to it that none moves twice in one direction.
type Moved struct {
	Buffer        int32
	Read, Written int64
	// EndsReading is set if the last access to the buffer is known to be a read.
	EndsReading bool
}

// Bytes returns all that the launch moves.
func (l Load) Bytes() (bytes int64) {
	for _, m := range l.Moved {
		bytes += m.Read + m.Written
	}
	return bytes
}

// Bytes returns all that some nodes move.
func (a *Account) Bytes(nodes []Node) (bytes int64) {
	for _, n := range nodes {
		bytes += a.Loads[n.Load].Bytes()
	}
	return bytes
}

// Passing reports for each buffer whether the commands write it, and last of all read it. One that is last written is
// there to be a result.
func (a *Account) Passing() []bool {
	written, passing := make([]bool, len(a.Buffers)), make([]bool, len(a.Buffers))
	for _, n := range a.Commands {
		for _, m := range a.Loads[n.Load].Moved {
			written[m.Buffer] = written[m.Buffer] || m.Written > 0
			passing[m.Buffer] = written[m.Buffer] && m.EndsReading
		}
	}
	return passing
}
