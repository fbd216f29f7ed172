package remark

// Likely faults in a graph.
var (
	Unordered = define(Cause{
		Code: "unordered", Class: Warning, Says: "$access and $other, the same bytes, and nothing orders the two",
		Means: "two commands that nothing orders certainly conflict. They run in the order in which they were recorded. " +
			"Each is compared with the 16 users of the buffer before it",
		Hints: []Hint{{Text: "Order the two with after or a barrier, or use an in-order queue."}},
	})
	Reinterpreted = define(Cause{
		Code: "reinterpreted", Class: Warning, Says: "$1: $2 takes as $3 the bytes of $buffer, which holds $4",
		Means: "a graph file gives a kernel a buffer of another type",
		Hints: []Hint{{Text: "Give the buffer the type that the kernel takes, unless the bytes are meant to be read as another."}},
	})
	MostlyNaN = define(Cause{
		Code: "mostly-nan", Class: Warning, Says: "most of $buffer is NaN, so comparing it shows little",
		Means: "`verify` compared a buffer that is mostly NaN",
		Hints: []Hint{{Text: "Give the inputs values for which the kernels are defined."}},
	})
)
