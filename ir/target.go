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
	// Quirks names the faults of the driver that its code must work round. The names are fusec's own, and may change.
	Quirks []string `json:"quirks,omitempty"`
}
