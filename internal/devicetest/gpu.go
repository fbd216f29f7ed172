package devicetest

import (
	"context"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// AsGPU describes a GPU whose code the device can run: it has the device's arithmetic, and the lesser of its limits and
// an H100's. It has no compute units to fill, so even a small launch gets lanes and tiles.
func AsGPU(d *fusec.Device) ir.Target {
	t := d.Info().Target
	t.GPU, t.CPU, t.ComputeUnits = true, false, 0
	t.Quirks = lo.Union(t.Quirks, []string{string(quirk.ShiftsBounds), string(quirk.SlowBuffers)})
	t.MaxGroup, t.LocalBytes, t.ConstantBytes = min(t.MaxGroup, 1024), min(t.LocalBytes, 48<<10), min(t.ConstantBytes, 64<<10)
	for i, most := range []int64{1024, 1024, 64} {
		t.MaxLocal[i] = min(t.MaxLocal[i], most)
	}
	return t
}

// FinalizeWith finalizes a graph under Strict with any options of the passes, such as another target than the device.
// They run in a hook, and Finalize takes their result as it is. So their report is returned, and is not the executable's.
func FinalizeWith(ctx context.Context, g *fusec.Graph, opts passes.Options) (*fusec.Executable, passes.Report, error) {
	var report passes.Report
	x, err := g.Finalize(ctx, fusec.Strict(), fusec.Fuse(fusec.Never), fusec.BeforePasses(func(g *ir.Graph) (err error) {
		report, err = passes.Run(ctx, g, opts)
		return err
	}))
	return x, report, err
}
