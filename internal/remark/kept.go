package remark

// Why an internal buffer stays in device memory.
var (
	KeptShared = define(Cause{
		Code: "kept-shared", Class: Kept, Says: keeps + "$access, which another launch may have written",
		Means: "it passes between launches",
		Hints: []Hint{{Text: "It goes once the commands that write it and read it share a launch, so remove what keeps those apart."}},
	})
	KeptStreamed = define(Cause{
		Code: "kept-shared", Class: Kept, Says: keeps + "$first loads or stores it for another launch, or another run",
		Means: "the same, for a [streamed](fusion.md#streaming) launch",
	})
	KeptCarried = define(Cause{
		Code: "kept-carried", Class: Kept, Says: keeps + "its contents may be needed across the start or the end of $first",
		Means: "it is the condition of a [loop or a branch](control.md), or a body may read what came before it, or leaves what is read later",
	})
	KeptUnfused = define(Cause{
		Code: "kept-unfused", Class: Kept, Says: keeps + "$first uses it, and runs unfused",
		Means: "it is used by a command that is not fused, or by a host task",
		Hints: []Hint{{Text: "Let that command fuse, or give it a buffer of its own."}},
	})
	KeptRange = define(Cause{
		Code: "kept-range", Class: Kept, Says: keeps + "$first may touch both it and the bytes beside it",
		Means: "an access may touch both an internal range and the bytes beside it",
		Hints: []Hint{{Text: "Make the range a buffer of its own, or keep each access wholly inside it or wholly outside."}},
	})
	KeptContents = define(Cause{
		Code: "kept-contents", Class: Kept, Says: keeps + "$access, which may be what it held before the run; if not, mark it no_init",
		Means: "it may be read before it is written; see [`no_init`](fusion.md#promises)",
		Hints: []Hint{
			{Text: "Write every element before it is read."},
			{Text: "Or mark the buffer no_init, if no run needs what it held before."},
		},
	})
	KeptSize = define(Cause{
		Code: "kept-size", Class: Kept, Says: keeps + "the part of it that a work-item or work-group of $first uses is not known, or is too large",
		Means: "a work-item's or work-group's part of it is unknown or too large",
		Hints: []Hint{{Text: "Have each work-item, or each work-group, use a small part of it that its ids determine."}},
	})
	KeptAccess = define(Cause{
		Code: "kept-access", Class: Kept, Says: keeps + "$first takes its address, or has an atomic or volatile access to it",
		Means: "it has an atomic or volatile access, or its address is used",
		Hints: []Hint{{Text: "Use plain loads and stores on it, and do not compare or convert its address."}},
	})
)
