package remark

// Which sizes a plan is for, once they have changed.
var (
	ManySizes = define(Cause{
		Code: "size-range", Class: Tuning, Says: "the plan holds where $1",
		Means: "the conditions of a plan for a [range of sizes](sizes.md), which each update checks",
	})
	OneSize = define(Cause{
		Code: "one-size", Class: Tuning, Says: "the plan is for these sizes only: $1",
		Means: "why each new size is planned and built anew",
	})
)
