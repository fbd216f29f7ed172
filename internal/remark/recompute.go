package remark

// Why a consumer does not compute again what a producer stored.
var (
	NotInvertible = define(Cause{
		Code: "not-invertible", Class: Apart,
		Says:  notRecomputed + "$access, and the work-item or the code that stored a given element cannot be singled out",
		Means: "the store's index, or the code behind its value, is not of a kind that can be [computed again](fusion.md#recomputation). A reduction's result never is",
		Hints: []Hint{{Text: "Have each element stored once, by one work-item, at an index that is a sum of multiples of its ids, and not from local memory or an atomic."}},
	})
	InputsOverwritten = define(Cause{
		Code: "inputs-overwritten", Class: Apart, Says: notRecomputed + "$access, which would be overwritten meanwhile",
		Means: "the producer's inputs are gone by the time the consumer ends",
		Hints: []Hint{{Text: "Write the result to another buffer, not over the input that it would be computed from."}},
	})
	CannotAlternate = define(Cause{
		Code: "inputs-overwritten", Class: Apart, Says: notRecomputed + "it overwrites $buffer, which cannot alternate with a copy in scratch memory",
		Means: "the consumer overwrites them, and reads that buffer back, takes its address or has an atomic access to it; or it stores only some bytes, and something else may be writing the rest",
	})
	StillNeeded = define(Cause{
		Code: "still-needed", Class: Apart, Says: notRecomputed + "what else it does is needed, and cannot share the launch",
		Means: "some of the producer's stores must stay, and cannot share the consumer's launch",
		Hints: []Hint{
			{Text: "Mark the producer's outputs internal, if nothing needs them after a run.", If: OnlyResults},
		},
	})
	RecomputeCost = define(Cause{
		Code: "recompute-cost", Class: Apart, Says: notRecomputed + "that would take longer than the memory that it saves",
		Means: "recomputation would take longer than the memory that it saves. An internal buffer between the two adds to the gain, and `--tune` times both ways",
		Hints: []Hint{{Text: "The cost model expects a loss, which is moderate enough for --fuse=always to accept.", If: ModerateLoss}},
	})
	RecomputeParameters = define(Cause{
		Code: "too-many-parameters", Class: Apart, Says: notRecomputed + "that would need more parameters than the device takes",
		Means: "recomputation would pass that limit",
		Hints: fewerParameters,
	})
	RecomputeConstants = define(Cause{
		Code: "constant-memory", Class: Apart, Says: notRecomputed + "that would need more constant memory than the device has",
		Means: "recomputation would need more than there is",
		Hints: tablesAsBuffers,
	})
	RecomputeSize = define(Cause{
		Code: "code-size", Class: Apart, Says: notRecomputed + "that would take more than $1 operations, or $2 stores",
		Means: "a kernel with its producers in it would have more than 4,000 operations, or 32 stores",
	})
)
