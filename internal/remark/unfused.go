package remark

// Why a kernel runs from its own source.
var (
	Unreadable = define(Cause{
		Code: "unreadable", Class: Unfused, Says: "$kernel runs unfused: $1",
		Means: "the front end cannot read the kernel: images, pipes, inline assembly, unknown built-ins, a program's own definition of a " +
			"built-in's very signature (on rusticl, any overload of one that is not `static`), [macros that cannot be settled]" +
			"(preprocessor.md#what-runs-unfused), or no clang; or it [escapes `--strict`](numerics.md#contraction) on a GPU. " +
			"It counts as reading and writing all of each buffer that it is given",
		Hints: []Hint{
			{Text: "Write the kernel without what fusec cannot read."},
			{Text: "If clang is the cause, get one as fusec doctor says."},
		},
	})
	StoredPointer = define(Cause{
		Code: "stored-pointer", Class: Unfused, Says: "$kernel runs unfused: it uses a pointer that comes from memory, or from a number",
		Means: "a pointer comes from memory, or from a number, so the kernel keeps its place among all commands",
		Hints: storeOffsets,
	})
	StoredDistance = define(Cause{
		Code: "stored-pointer", Class: Unfused,
		Says:  "$kernel runs unfused: it adds to the address of $buffer a number from memory, which may be the distance to another buffer",
		Means: "likewise for one that may come from a [distance between buffers](fusion.md#distances-between-buffers)",
		Hints: storeOffsets,
	})
	Attribute = define(Cause{
		Code: "attribute", Class: Unfused, Says: "$kernel runs unfused: fusec does not know what its attribute $1 means",
		Means: "the kernel has an [attribute](fusion.md#attributes) that fusec does not know",
		Hints: []Hint{{Text: "Remove the attribute, or put it under an #if for the drivers that take it."}},
	})
	OpenSubGroups = define(Cause{
		Code: "sub-groups", Class: Unfused, Says: "$kernel runs unfused: it depends on its sub-groups, and the driver may choose another size for other code",
		Means: "the kernel uses its sub-groups, and requires no size",
		Hints: sameSubGroups,
	})
	Prints = define(Cause{
		Code: "prints", Class: Unfused, Says: "$kernel runs unfused, to keep its output in order",
		Means: "the kernel calls `printf`, and keeps its order",
		Hints: []Hint{{Text: "Remove the printf, or put it under an #if or a scalar argument that turns it off."}},
	})
	OpenGroup = define(Cause{
		Code: "open-group", Class: Unfused, Says: "$first runs unfused: it depends on its work-group, and has no local size",
		Means: "in a graph built without the library, a kernel observes its work-group and has no local size",
		Hints: []Hint{{Text: "Give the launch a local size."}},
	})
	NonUniform = define(Cause{
		Code: "non-uniform", Class: Unfused, Says: "$first runs unfused: it depends on its work-group, and its last work-groups are smaller than the rest",
		Means: "the local size does not divide the global size, and the kernel observes its work-group. One that does not fuses as usual",
		Hints: []Hint{{Text: "Round the global size up to a multiple of the local size, and guard the work-items beyond the data."}},
	})
	OutOfBounds = define(Cause{
		Code: "out-of-bounds", Class: Unfused, Says: "$access, outside the $1 bytes that it has, so it runs unfused",
		Means: "the [error](#errors) of this name was overridden",
		Hints: []Hint{{Text: "Make the buffer larger, or guard the access."}},
	})
	LocalRace = define(Cause{
		Code: "local-race", Class: Unfused,
		Says: "$access and $other, the same bytes from two work-items with no barrier between, so it runs unfused",
		Means: "a work-item certainly uses what it loads of local memory that another stores, with no barrier between, and neither access is volatile. " +
			"What that gives [depends on the driver's code](numerics.md#races)",
		Hints: []Hint{{Text: "Put a barrier between the two."}},
	})
	Stack = define(Cause{
		Code: "stack", Class: Unfused, Says: "the parts of $first run unfused, since a work-group of their fused code would keep $1 bytes across barriers",
		Means: "on a CPU, a work-group of the fused code would keep over 3 MiB across barriers, which might overflow a thread's stack",
		Hints: []Hint{{Text: "Use smaller work-groups."}},
	})
	Rejected = define(Cause{
		Code: "rejected", Class: Unfused, Says: "the parts of $first run unfused, since the driver rejected their fused code: $1",
		Means: "the driver refused the fused code, or cannot run it in work-groups of the size that it needs, so its parts run instead",
		Hints: []Hint{{Text: "This is a fault in fusec or in the driver, and the results are still right. " +
			"Please report it with the graph; a fence between the parts avoids it, and --fuse-limit finds where."}},
	})
)
