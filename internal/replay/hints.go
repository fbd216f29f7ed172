package replay

// Hint says what would remove the cause of a remark.
func Hint(code string) string { return hints[code] }

// The hints name the keys of a graph file and the flags of the command; the Go options have the same names.
var hints = map[string]string{
	// Fusing.
	"crosses-groups":      "Only the end of a launch orders different work-groups. They would fuse if each work-item, or each work-group, used only elements that it wrote itself; or if the buffer were internal, and cheap to compute again where it is read.",
	"unknown-access":      "Build the index from ids, loop counters and scalar arguments. If it must come from data, and each element is used by one work-item or one work-group only, promise that with scope: item or scope: group on the buffer.",
	"cycle":               "They can fuse only together with the command between them, so see why that one stays apart; or give it buffers of its own, so that it need not run between them.",
	"ranges":              "Give both the same local size, and global sizes that make the same number of work-groups. A kernel without barriers or local memory fits any work-group.",
	"math-options":        "Build both programs with the same floating-point options, such as -cl-fast-relaxed-math and -cl-mad-enable.",
	"sub-groups":          "Give every kernel that uses sub-group or work-group functions the same intel_reqd_sub_group_size.",
	"fence":               "Remove the fence, or use a barrier, which orders commands and still lets them fuse.",
	"limit":               "Raise --fuse-limit, or leave it out.",
	"outside-wait":        "Have both wait for the same host tasks and events, or move the wait before the first or after the second.",
	"too-many-parameters": "Pass fewer buffers and changing scalars: windows of one buffer share a parameter, and fixed scalars need none.",
	"constant-memory":     "Pass large constant tables as buffers, which do not count against this limit.",
	"local-memory":        "Use smaller local arrays, or smaller work-groups.",
	"private-memory":      "Use smaller private arrays or smaller work-groups, or keep the arrays in a buffer.",
	"code-size":           "A launch this large has little left to gain. To choose where it is cut, put a fence where few buffers pass; --fuse=always allows longer builds, up to a fixed limit.",
	"budget":              "Simplify the indices: divisions and remainders inside one another are the hardest to reason about. In a loop of commands, a scalar that bears on no index or condition lets the steps share their plan.",
	"no-gain":             "Nothing is wrong: the cost model expects no gain. --fuse=always fuses them all the same, and --tune times both ways.",

	// Computing a value again.
	"recompute-cost":     "The cost model expects a loss. Marking the buffer between them internal adds to the gain; --fuse=always accepts a moderate loss, and --tune times both ways.",
	"still-needed":       "Mark the first one's outputs internal if nothing needs them after a run, or split it so that what the second reads has a kernel of its own.",
	"not-invertible":     "Have each element stored once, by one work-item, at an index that is a sum of multiples of its ids, and not from local memory or an atomic. A reduction's result cannot be computed again.",
	"inputs-overwritten": "Write the result to another buffer, not over the input that it would be computed from.",

	// Kernels that run from their own source.
	"unreadable":     "Move what fusec cannot read into a kernel of its own, so that the rest can fuse. If clang is the cause, fusec doctor says how to get it.",
	"stored-pointer": "Pass the buffer as an argument, and store offsets into it, not pointers or distances between buffers.",
	"attribute":      "Remove the attribute, or put it under an #if for the drivers that take it.",
	"prints":         "Remove the printf, or put it under an #if or a scalar argument that turns it off.",
	"open-group":     "Give the launch a local size.",
	"non-uniform":    "Round the global size up to a multiple of the local size, and guard the work-items beyond the data.",
	"out-of-bounds":  "Make the buffer larger, or guard the access.",
	"rejected":       "This is a fault in fusec or in the driver, and the results are still right. Please report it with the graph; a fence between the parts avoids it, and --fuse-limit finds where.",

	// Internal buffers.
	"kept-shared":   "It goes once the commands that write it and read it share a launch, so see why those stay apart.",
	"kept-unfused":  "It goes once every command that uses it can be fused; or give that command a buffer of its own.",
	"kept-range":    "Make the range a buffer of its own, or keep each access wholly inside it or wholly outside.",
	"kept-contents": "Write every element before it is read, or mark the buffer no_init if no run needs what it held before.",
	"kept-size":     "Have each work-item, or each work-group, use a small part of it that its ids determine.",
	"kept-access":   "Use plain loads and stores on it, and do not compare or convert its address.",

	// Tuning.
	"tuned":     "To time it again, set FUSEC_CACHE=off or empty the cache.",
	"not-tuned": "Tune a graph that has only readable kernels, copies and fills, on a device with room for a copy of its buffers.",

	// Warnings.
	"unordered":     "Order the two with after or a barrier, or use an in-order queue.",
	"reinterpreted": "Give the buffer the type that the kernel takes, unless the bytes are meant to be read as another.",
	"mostly-nan":    "Give the inputs values for which the kernels are defined.",
}
