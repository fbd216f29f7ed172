package ir

// A Target describes a device, so that the passes and the code generator work without one.
type Target struct {
	Name string `json:"name"`
	// A device that claims to be both, as a simulator may, is neither.
	GPU          bool  `json:"gpu"`
	CPU          bool  `json:"cpu"`
	ComputeUnits int64 `json:"compute_units"`
	// MaxGroup limits the work-items of a work-group, and MaxLocal those in each dimension.
	MaxGroup int64    `json:"max_group"`
	MaxLocal [3]int64 `json:"max_local"`
	// The bytes of local memory, of constant memory and of parameters that one kernel may have.
	LocalBytes    int64 `json:"local_bytes"`
	ConstantBytes int64 `json:"constant_bytes"`
	ParamBytes    int64 `json:"param_bytes"`
	// ConstantArgs is how many constant pointers and tables one kernel may have. 0 stands for OpenCL's least, 8.
	ConstantArgs int64 `json:"constant_args"`
	// FMA lists the types for which the device has a fused multiply-add.
	FMA []Type `json:"fma"`
	// ExactDivision is set if the device can be asked to round single-precision quotients and roots correctly.
	ExactDivision bool `json:"exact_division"`
	// FlushesDenormals is set if single-precision arithmetic treats subnormal numbers as zero.
	FlushesDenormals bool `json:"flushes_denormals"`
	// ReordersSums is set if the driver's vectorizer changes the order of a loop's floating-point sum or product unasked.
	ReordersSums bool `json:"reorders_sums"`
	// ScalarCalls is set if the driver vectorizes a call of a built-in across work-items, and not along a loop.
	ScalarCalls bool `json:"scalar_calls,omitempty"`
	// SplitsLoops is set if the driver puts barriers of its own into loops that all work-items run alike, and may get that wrong.
	SplitsLoops bool `json:"splits_loops"`
	// CutsLoops is set if the driver ends a work-item after some thousands of trips, as llvmpipe does after 65,535. It gets a
	// GPU's code, whose work-items are short.
	CutsLoops bool `json:"cuts_loops,omitempty"`
}
