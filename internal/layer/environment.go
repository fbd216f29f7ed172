package layer

import (
	"os"
	"strings"

	"github.com/samber/lo"
)

// Settings are what settings.c reads. Paths are absolute, since a program may change its folder.
type Settings struct {
	// Library is the path of the layer, and Compiler that of fusec.
	Library, Compiler    string
	Mode, CommandBuffers string
	Strict, Sync         bool
	// Record and Tally are folders, or empty.
	Record, Tally string
}

// Environment returns this process's environment, with what loads the layer into a program.
func (s Settings) Environment() []string {
	own := map[string]string{
		// A loader takes it in one of these two ways, or both. Neither changes the order of the platforms.
		"OPENCL_LAYERS":     s.added("OPENCL_LAYERS"),
		"OCL_ICD_FILENAMES": s.added("OCL_ICD_FILENAMES"),
		"FUSEC_DRIVERS":     s.added("OCL_ICD_FILENAMES"),

		"FUSEC_COMPILER": s.Compiler, "FUSEC_FUSE": s.Mode, "FUSEC_COMMAND_BUFFERS": s.CommandBuffers, "FUSEC_RECORD": s.Record, "FUSEC_TALLY": s.Tally,
		"FUSEC_STRICT": lo.Ternary(s.Strict, "1", "0"), "FUSEC_SYNC": lo.Ternary(s.Sync, "1", "0"),

		// With these, the two build from source. A cache that was filled without fusec would hide that.
		"OPENCV_OPENCL_CACHE_ENABLE": "0", "PYOPENCL_NO_CACHE": "1",
	}
	kept := lo.Reject(os.Environ(), func(pair string, _ int) bool {
		name, _, _ := strings.Cut(pair, "=")
		return lo.HasKey(own, name)
	})
	return append(kept, lo.MapToSlice(own, func(name, value string) string { return name + "=" + value })...)
}

// added returns the list in a variable, with the library once, at its end: that is the layer nearest to the program.
func (s Settings) added(variable string) string {
	return strings.Join(append(lo.Without(strings.Split(os.Getenv(variable), ":"), "", s.Library), s.Library), ":")
}
