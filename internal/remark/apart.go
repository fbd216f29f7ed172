package remark

// Why two groups do not share a launch.
var (
	CrossesGroups = define(Cause{
		Code: "crosses-groups", Class: Apart, Says: notFused + "$access, and $other, the same bytes from work-items that are far apart",
		Means: "two accesses touch the same bytes from work-items that cannot share a group",
		Hints: []Hint{
			{Text: "Only the end of a launch orders different work-groups. Have both use each element from the same work-item, or the same work-group."},
			{Text: "Or have the second write to another buffer.", If: Overwrites},
		},
	})
	UnknownAccess = define(Cause{
		Code: "unknown-access", Class: Apart, Says: notFused + "$access, and $other, and which work-items touch the same bytes cannot be proved",
		Means: "an index could not be analysed; a `scope` [promise](fusion.md#promises) may help",
		Hints: []Hint{
			{Text: "Build the index from ids, loop counters and scalar arguments."},
			{Text: "If it must come from data, and each element is used by one work-item only, promise that with scope: item on the buffer.", If: Promisable},
			{Text: "If by one work-group only, give both the same local size, and promise scope: group.", If: Promisable},
		},
	})
	Cycle = define(Cause{
		Code: "cycle", Class: Apart, Says: notFused + "$1 must run between them",
		Means: "another command must run between the two",
		Hints: []Hint{
			{Text: "They can fuse only together with the command between them, so remove what keeps that one apart."},
			{Text: "Or give it buffers of its own, so that it need not run between them."},
		},
	})
	Ranges = define(Cause{
		Code: "ranges", Class: Apart, Says: notFused + "no one launch can hold both their ranges and work-groups",
		Means: "no one launch holds both ranges and work-groups",
		Hints: []Hint{{Text: "Give both the same local size, and global sizes that make the same number of work-groups."}},
	})
	MathOptions = define(Cause{
		Code: "math-options", Class: Apart, Says: notFused + `they are built with different floating-point options, "$1" and "$2"`,
		Means: "the floating-point build options differ",
		Hints: []Hint{{Text: "Build both programs with the same floating-point options, such as -cl-fast-relaxed-math and -cl-mad-enable."}},
	})
	SubGroupsDiffer = define(Cause{
		Code: "sub-groups", Class: Apart, Says: notFused + "one requires a size of sub-group, and the other may need another",
		Means: "the two may need [sub-groups of different sizes](fusion.md#attributes)",
		Hints: sameSubGroups,
	})
	Fence = define(Cause{
		Code: "fence", Class: Asked, Says: notFused + "there is a fence between them",
		Means: "a fence is in the way",
		Hints: []Hint{{Text: "Make the fence a barrier, which orders commands and still lets them fuse."}},
	})
	OutsideWait = define(Cause{
		Code: "outside-wait", Class: Asked, Says: notFused + "only one of them must wait for a host task or an outside event",
		Means: "only one of the two must wait for a host task or an outside event",
		Hints: []Hint{{Text: "Have both wait for the same host tasks and events."}},
	})
	Limit = define(Cause{
		Code: "limit", Class: Apart, Says: notFused + "the limit on fusions has been reached",
		Means: "the cap on fusions is in the way",
		Hints: raiseLimit,
	})
	LimitOfZero = define(Cause{
		Code: "limit", Class: Apart, Says: notFused + "the limit on fusions is 0, so every command runs from its own source",
		Means: "that cap is 0",
		Hints: raiseLimit,
	})
	ScratchLimit = define(Cause{
		Code: "scratch-limit", Class: Apart, Says: notFused + "that takes $1 bytes of scratch memory, and the limit is $2",
		Means: "kernels that update a grid in place need a copy of it to [share a launch](fusion.md#scratch-memory), and that is over the cap",
		Hints: []Hint{{Text: "Raise --scratch-limit."}},
	})
	NoScratch = define(Cause{
		Code: "no-scratch", Class: Apart, Says: "the plan without scratch memory runs, since there is no room for that: $1",
		Means: "that copy could not be allocated",
	})
	TooManyParameters = define(Cause{
		Code: "too-many-parameters", Class: Apart, Says: notFused + "together they need $1 bytes of parameters, and the device takes $2",
		Means: "the device's limit on parameters would be passed",
		Hints: fewerParameters,
	})
	ConstantMemory = define(Cause{
		Code: "constant-memory", Class: Apart, Says: notFused + "together they need $1 bytes of constant memory, and the device has $2",
		Means: "the device's constant memory would not do. Constant pointers are passed as global ones, so only tables count; " +
			"those are joined into one if there are more than the device takes",
		Hints: tablesAsBuffers,
	})
	LocalMemory = define(Cause{
		Code: "local-memory", Class: Apart, Says: notFused + "one launch would need $1 bytes of local memory, and the device has $2",
		Means: "the device's local memory would not do",
		Hints: []Hint{{Text: "Use smaller local arrays."}},
	})
	PrivateMemory = define(Cause{
		Code: "private-memory", Class: Apart, Says: notFused + "together they need more than $1 bytes of private memory",
		Means: "a work-item would have more than 16 KiB of arrays",
		Hints: []Hint{smallerArrays},
	})
	PrivateMemoryOfGroup = define(Cause{
		Code: "private-memory", Class: Apart, Says: notFused + "a work-group would keep $1 bytes of private memory across barriers",
		Means: "a work-group would have more than 512 KiB of them",
		Hints: []Hint{smallerArrays, {Text: "Or use smaller work-groups."}},
	})
	CodeSize = define(Cause{
		Code: "code-size", Class: Apart, Says: notFused + "together they have more than $1 operations",
		Means: "the launch would have more than 12,000 operations, and so little left to gain. To choose where it is cut, put a fence where few buffers pass",
	})
	ManyBarriers = define(Cause{
		Code: "code-size", Class: Apart, Says: notFused + "together they have more than $1 barriers, which a CPU's driver takes long to build",
		Means: "on a CPU, it would have more than 64 barriers",
	})
	SlowBuild = define(Cause{
		Code: "code-size", Class: Apart, Says: notFused + "together they would take long to build, and save little",
		Means: "under `auto`, it would have more than 256 distinct accesses, which take seconds to build",
		Hints: []Hint{{Text: "A launch this large has little left to gain. --fuse=always allows longer builds."}},
	})
	LosesTiles = define(Cause{
		Code: "no-gain", Class: Apart, Says: notFused + "a stencil that shared this launch could not be tiled",
		Means: "under `auto`, the one launch would keep a stencil from being tiled",
		Hints: fuseAnyway,
	})
	Slower = define(Cause{
		Code: "no-gain", Class: Apart, Says: notFused + "one launch that suits both would be slower than two",
		Means: "under `auto`, the one launch that suits both would be slower",
		Hints: fuseAnyway,
	})
	NothingShared = define(Cause{
		Code: "no-gain", Class: Apart, Says: notFused + "they share no buffer, and both are so large that a launch costs nothing beside them",
		Means: "under `auto`, they share no buffer, and a launch is nothing beside them",
		Hints: fuseAnyway,
	})
	Budget = define(Cause{
		Code: "budget", Class: Apart, Says: "planning $1 took all the steps that it may, so less may be fused or checked",
		Means: "proofs or search about a kernel took all their [steps](tuning.md#the-budget). What was not proved is not fused, and what was not tried is not done",
		Hints: []Hint{
			{Text: "Simplify the indices: divisions and remainders inside one another are the hardest to reason about.", If: HardProofs},
			{Text: shareSteps, If: DistinctSteps},
		},
	})
	BudgetOfLoop = define(Cause{
		Code: "budget", Class: Apart,
		Says:  notFused + "each step of the loop would have a fused kernel of its own, and the steps for making those are spent",
		Means: "each step of a loop of commands would have a fused kernel of its own, and the steps for making those are spent",
		Hints: []Hint{{Text: shareSteps}},
	})
)
