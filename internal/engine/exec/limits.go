package exec

import (
	"fmt"
	"slices"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A driver says for each kernel how large its work-groups may be, and may refuse a launch with larger ones. But some give
// one number for all kernels, and do not keep to it: rusticl says 32 and runs 1,024. To take their word would stop nearly
// all fusing. So where a generated kernel needs more than the driver says, a trivial kernel is tried.

// takesGroup reports whether a generated kernel with some limits can run in work-groups of a size.
func (d *Device) takesGroup(limits runtime.Limits, size int64) bool {
	switch info := d.Info(); {
	case size <= limits.MaxGroup:
		return true
	case size > info.MaxGroup:
		return false
	case slices.Contains(info.Extensions, "cl_nv_compiler_options"):
		// NVIDIA's driver says 256, and fits a kernel's registers to the size that it requires, as generated kernels do.
		return true
	}
	return limits.MaxGroup == d.idleLimit()
}

// findIdleLimit returns the limit that the driver gives for a trivial kernel, if that runs in larger work-groups; or 0.
func (d *Device) findIdleLimit() int64 {
	size := min(d.Info().MaxGroup, d.Info().MaxLocal[0])
	program, err := d.Context.Build(fmt.Sprintf(
		"__attribute__((reqd_work_group_size(%d, 1, 1))) kernel void fusec_trial(global int *p) { if (p) *p = 0; }", size), "")
	if err != nil {
		return 0
	}
	defer program.Release()
	kernel, err := program.Kernel("fusec_trial")
	if err != nil {
		return 0
	}
	defer kernel.Release()
	limits, err := kernel.Limits()
	if err != nil || limits.MaxGroup >= size {
		return 0
	}
	step := runtime.Step{Label: "a trial", Kernel: kernel, Args: []runtime.Arg{{}}, Range: ir.Linear(size)}
	step.Range.Local = step.Range.Global
	err = d.Locked(func() error {
		if _, err := d.Service.Run([]runtime.Step{step}); err != nil {
			return err
		}
		return d.Service.Finish()
	})
	if err != nil {
		return 0
	}
	return limits.MaxGroup
}

// HoldsLocal reports whether the device's local memory is enough for a kernel and the bytes of its local arguments.
// NVIDIA's driver counts a byte of its own, padded to the alignment of the kernel's arrays. That takes room
// only if there are such arguments.
func (d *Device) HoldsLocal(limits runtime.Limits, arguments int64) bool {
	const widestAlignment = 128 // that of a double16
	room := d.Info().LocalBytes
	if arguments == 0 && d.Info().GPU {
		room += widestAlignment
	}
	return limits.LocalBytes+arguments <= room
}

// Probe runs a program's kernel fusec_probe, in work-groups of one, and returns the bytes that it writes.
func (d *Device) Probe(program *runtime.Program, items, size int) ([]byte, error) {
	defer program.Release()
	answer := make([]byte, size)
	return answer, d.Locked(func() error {
		memory, err := d.Context.Alloc(int64(size))
		if err != nil {
			return err
		}
		defer memory.Release()
		kernel, err := program.Kernel("fusec_probe")
		if err != nil {
			return err
		}
		defer kernel.Release()
		step := runtime.Step{Label: "a probe", Kernel: kernel, Args: []runtime.Arg{{Memory: memory}}, Range: ir.Linear(int64(items))}
		step.Range.Local = [3]int64{1, 1, 1}
		if _, err := d.Service.Run([]runtime.Step{step}); err != nil {
			return err
		}
		return d.Service.Read(answer, runtime.Place{Memory: memory})
	})
}
