package remark

// To add a remark, define its cause in the file for its sort, and give it to the pass's Remark.
// "go test ./internal/remark -update" then writes its row in docs/remarks.md, and asks for a sample on which to try each new hint.
//
// Hints name the keys of a graph file and the flags of the command; the Go options have the same names. A cause that
// the user can do nothing about has none.

// The facts on which hints depend.
const (
	Overwrites    Fact = 1 << iota // the second access writes what the first only reads
	Promisable                     // the buffer has no scope, and one would count between these two launches
	ModerateLoss                   // the mode is auto, and always would accept the loss
	HardProofs                     // it was proofs that ran out of steps
	DistinctSteps                  // it was search, in a loop whose steps each have a kernel of their own
	OnlyResults                    // the stores that must stay do so only because their buffers are not internal
)

const shareSteps = "Keep the scalars that change from step to step out of indices and conditions, so that the steps share their plan."

// How sentences start.
const (
	notFused      = "$first and $second are not fused: "
	notRecomputed = "$second does not compute again what $first stored: "
	keeps         = "$buffer keeps its memory: "
)

// The hints that several causes have.
var (
	raiseLimit      = []Hint{{Text: "Raise --fuse-limit, or leave it out."}}
	fewerParameters = []Hint{{Text: "Pass fewer buffers and changing scalars: windows of one buffer share a parameter, and fixed scalars need none."}}
	tablesAsBuffers = []Hint{{Text: "Pass large constant tables as buffers, which do not count against this limit."}}
	smallerArrays   = Hint{Text: "Use smaller private arrays."}
	fuseAnyway      = []Hint{{Text: "Nothing is wrong: the cost model expects no gain. --fuse=always fuses them all the same."}}
	sameSubGroups   = []Hint{{Text: "Give every kernel that uses sub-group or work-group functions the same intel_reqd_sub_group_size."}}
	storeOffsets    = []Hint{{Text: "Pass the buffer as an argument, and store offsets into it, not pointers or distances between buffers."}}
)
