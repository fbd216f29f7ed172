package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/preprocess"
	"github.com/fusec/fusec/runtime"
)

var (
	// Drivers define only names that are reserved for them.
	reserved = regexp.MustCompile(`^(?:_|cl_|CL_|CLK_|FP_|FLT_|DBL_|HALF_|M_|POCL|NV_|LLVM)`)
	// absent are reserved names that a driver of OpenCL C does not define, or not unless its options say so.
	absent          = []string{"__CUDACC__", "__CUDA_ARCH__", "__cplusplus", "__FAST_RELAXED_MATH__"}
	languageVersion = regexp.MustCompile(`^CL(\d)\.(\d)$`)
	deviceVersion   = regexp.MustCompile(`^OpenCL (\d)\.(\d)`)
)

// describedPreprocessor returns what a description, and some build options, tell of the macros of a device's compiler.
func describedPreprocessor(info runtime.Device, opts options.Options) preprocess.Device {
	defined := map[string]string{"__ENDIAN_LITTLE__": "1", "CL_VERSION_1_0": "100", "CL_VERSION_1_1": "110", "CL_VERSION_1_2": "120"}
	for _, name := range info.Extensions {
		defined[name] = "1"
	}
	if m := deviceVersion.FindStringSubmatch(info.Version); m != nil {
		defined["__OPENCL_VERSION__"] = m[1] + m[2] + "0"
	}
	if m := languageVersion.FindStringSubmatch(opts.Std); m != nil {
		defined["__OPENCL_C_VERSION__"] = m[1] + m[2] + "0"
	}
	if slices.Contains(opts.Math, "-cl-fast-relaxed-math") {
		defined["__FAST_RELAXED_MATH__"] = "1"
	}
	return preprocess.Device{
		Macros: func([]string) (map[string]string, error) { return defined, nil },
		Unknown: func(name string) bool {
			extension := strings.HasPrefix(name, "cl_") && !strings.HasPrefix(name, "cl_clang")
			return reserved.MatchString(name) && !extension && !slices.Contains(absent, name)
		},
	}
}
