package remark

// What tuning did.
var (
	Tuned = define(Cause{
		Code: "tuned", Class: Tuning, Says: "tuned: ($1) won, of $2",
		Means: "the candidates' times under [`--tune`](tuning.md)",
	})
	TunedBefore = define(Cause{
		Code: "tuned", Class: Tuning, Says: "tuned before: ($1) won, of $2",
		Means: "the same, from the cache",
		Hints: []Hint{{Text: "To time it again, set FUSEC_CACHE=off or empty the cache."}},
	})
	NotTuned = define(Cause{
		Code: "not-tuned", Class: Tuning, Says: "the cost model chose, since $1",
		Means: "why the graph cannot be timed",
		Hints: []Hint{{Text: "Tune a graph that has only readable kernels that do not print, copies and fills, on a device that is here, with room for a copy of its buffers."}},
	})
)
