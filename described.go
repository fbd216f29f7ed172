package fusec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/runtime"
)

// OpenDescribed is [Open] among devices that are not here, as [Devices] described them on another machine. Such a
// device needs no driver. It builds programs, records graphs and finalizes them, for [Executable.Bundle]; it runs nothing.
//
// It needs clang to read every kernel that is launched, and refuses source that tests a macro which only the driver knows.
func OpenDescribed(devices []DeviceInfo, selector string) (*Device, error) {
	info, err := choose(devices, selector)
	if err != nil {
		return nil, err
	}
	if min(info.MaxGroup, info.MaxLocal[0], info.MaxLocal[1], info.MaxLocal[2], info.MaxAllocBytes, info.ParamBytes) < 1 {
		return nil, invalid("the description of %q lacks its limits", info.Name)
	}
	// An older description lacks these.
	info.NonUniform = info.NonUniform || strings.HasPrefix(info.Version, "OpenCL 2.")
	info.ReordersSums = info.ReordersSums || info.CPU && strings.HasPrefix(info.Platform, "Intel")
	d, err := newDevice(&runtime.Context{Device: info})
	if err == nil {
		d.described = true
	}
	return d, err
}

var errDescribed = fmt.Errorf("%w: the device is only described, so it has no memory, and runs nothing", ErrInvalid)

var (
	// Drivers define only names that are reserved for them.
	reserved      = regexp.MustCompile(`^(?:_|cl_|CL_|CLK_|FP_|FLT_|DBL_|HALF_|M_|POCL|NV_|LLVM)`)
	numbered      = regexp.MustCompile(`^CL_VERSION_(\d)_(\d)$`)
	deviceVersion = regexp.MustCompile(`^OpenCL (\d)\.(\d)`)
)

// describedMacros is askMacros for a device that cannot be asked.
func (p *Program) describedMacros(names []string) (map[string]string, error) {
	info, defined := p.device.Info(), map[string]string{}
	text, _ := p.options.Inline(p.options.Prelude() + p.source.Text) // at worst, a name of its own is refused
	version := deviceVersion.FindStringSubmatch(info.Version)
	for _, name := range names {
		switch parts := numbered.FindStringSubmatch(name); {
		case slices.Contains(info.Extensions, name), name == "__ENDIAN_LITTLE__":
			defined[name] = "1"
		case name == "__OPENCL_VERSION__" && version != nil:
			defined[name] = version[1] + version[2] + "0"
		case parts != nil && parts[1] == "1":
			defined[name] = parts[1] + parts[2] + "0"
		case strings.HasPrefix(name, "cl_") && !strings.HasPrefix(name, "cl_clang"), !reserved.MatchString(name):
		case name == "__CUDACC__", name == "__CUDA_ARCH__", name == "__cplusplus":
		case !regexp.MustCompile(`#\s*(?:define|undef)\s+` + name + `\b`).MatchString(text):
			return nil, fmt.Errorf("only the driver knows %s; compile on the device, or set it with -D", name)
		}
	}
	return defined, nil
}
