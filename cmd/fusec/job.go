package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/ir"
)

// flags are those that every command on a graph has.
type flags struct {
	mode, device, target        string
	scratch                     string
	set, inputs, resize         []string
	strict, json, require, tune bool
	outOfBounds                 bool
	limit                       int
}

// graphCommand returns a command that takes one graph file.
func graphCommand(c *cobra.Command, f *flags, run func(ctx context.Context, j *job) error) *cobra.Command {
	c.Args = cobra.ExactArgs(1)
	c.RunE = func(c *cobra.Command, args []string) error {
		if c.Name() != "run" && isBundle(args[0]) {
			return usageError(fmt.Sprintf("%s is a bundle, which only fusec run takes; give %s its graph file", args[0], c.Name()))
		}
		j, err := f.open(c, args[0])
		if err != nil {
			return err
		}
		defer j.device.Close()
		return run(c.Context(), j)
	}
	add := c.Flags()
	add.StringVar(&f.mode, "fuse", "auto", modeHelp)
	add.BoolVar(&f.strict, "strict", false, strictHelp)
	add.StringArrayVar(&f.set, "set", nil, "replace a parameter, as `NAME=VALUE` (repeatable)")
	add.StringArrayVar(&f.resize, "resize", nil, "change a parameter after fusing, as `NAME=VALUE`, which gives the plan for a range of sizes (repeatable)")
	add.StringArrayVar(&f.inputs, "in", nil, "give a buffer its contents, as `BUFFER=FILE.npy` (repeatable)")
	add.StringVar(&f.device, "device", "", "an index, gpu, cpu or part of a name (default $FUSEC_DEVICE, else the best GPU, else a CPU)")
	add.BoolVar(&f.json, "json", false, "print one JSON object, and nothing else")
	add.BoolVar(&f.require, "require-fusion", false, "fail, with the reasons, if more than one launch is left between fences")
	add.BoolVar(&f.tune, "tune", false, "time several ways to fuse and tile, unfused among them, and remember the fastest")
	add.BoolVar(&f.outOfBounds, "allow-out-of-bounds", false, "run a kernel that certainly reaches outside its memory, unfused, and do not fail")
	add.StringVar(&f.scratch, "scratch-limit", "", "the most device memory that fusing may add, as a `SIZE` such as 512MiB (default half of what is left)")
	add.IntVar(&f.limit, "fuse-limit", -1, "stop after `N` fusions, to bisect a fault; with 0, all runs from its own source")
	return c
}

const (
	modeHelp   = "`auto` fuses where it pays; always, wherever it is legal and fits; never, nowhere"
	strictHelp = "turn contraction of a*b+c off, so that fused and unfused give the same bits"
)

// A job is one command's work on one file.
type job struct {
	*flags
	path    string
	out     io.Writer
	load    graphfile.Options
	sizes   map[string]int
	options []fusec.Option
	device  *fusec.Device
	queue   *fusec.Queue
	file    *graphfile.File
}

func pairs(flag string, given []string) (map[string]string, error) {
	byName := map[string]string{}
	for _, pair := range given {
		name, value, _ := strings.Cut(pair, "=")
		if name == "" || value == "" {
			return nil, usageError(fmt.Sprintf("--%s takes NAME=VALUE, not %q", flag, pair))
		}
		byName[strings.TrimSpace(name)] = value
	}
	return byName, nil
}

func sizesOf(given []string) (map[string]int, error) {
	texts, err := pairs("resize", given)
	sizes := map[string]int{}
	for name, text := range texts {
		n, fault := expr.Eval(text, nil)
		whole, ok := n.Whole()
		if fault != nil || !ok || !whole.IsInt64() {
			return nil, usageError(fmt.Sprintf("--resize takes a whole number for %s, not %q", name, text))
		}
		sizes[name] = int(whole.Int64())
	}
	return sizes, err
}

func (f *flags) open(c *cobra.Command, path string) (_ *job, err error) {
	mode, ok := map[string]fusec.Mode{"auto": fusec.Auto, "always": fusec.Always, "never": fusec.Never}[f.mode]
	if !ok {
		return nil, usageError(fmt.Sprintf("--fuse takes auto, always or never, not %q", f.mode))
	}
	j := &job{flags: f, path: path, out: c.OutOrStdout(), options: []fusec.Option{fusec.Fuse(mode)}}
	if f.require {
		j.options = append(j.options, fusec.RequireFusion())
	}
	if f.tune {
		j.options = append(j.options, fusec.Tune())
	}
	if f.limit >= 0 {
		j.options = append(j.options, fusec.FuseLimit(f.limit))
	}
	if f.scratch != "" {
		bytes, err := humanize.ParseBytes(f.scratch)
		if err != nil {
			return nil, usageError(fmt.Sprintf("--scratch-limit takes a size such as 512MiB, not %q", f.scratch))
		}
		j.options = append(j.options, fusec.ScratchLimit(int64(min(bytes, math.MaxInt64))))
	}
	j.load.Set, err = pairs("set", f.set)
	if err != nil {
		return nil, err
	}
	j.load.Inputs, err = pairs("in", f.inputs)
	if err != nil {
		return nil, err
	}
	j.sizes, err = sizesOf(f.resize)
	if err != nil {
		return nil, err
	}
	j.load.Sizes = slices.Sorted(maps.Keys(j.sizes))
	if f.json {
		j.out = reserveOutput(j.out)
	}
	if f.target != "" {
		j.device, err = openDescribed(f.target, f.device)
	} else {
		j.device, err = fusec.Open(f.device)
	}
	return j, err
}

// A report is what every command says of a finalized graph.
type report struct {
	Device          string      `json:"device"`
	Commands        int         `json:"commands"`
	Launches        int         `json:"launches"`
	Internalized    []string    `json:"internalized"`
	BarriersRemoved int         `json:"barriers_removed"`
	DeviceBytes     int64       `json:"device_bytes"`
	FinalizeMS      float64     `json:"finalize_ms"`
	Remarks         []ir.Remark `json:"remarks"`
}

// finalize loads the graph, and finalizes it as the flags say; or else loads the bundle.
func (j *job) finalize(ctx context.Context) (x *fusec.Executable, r report, err error) {
	j.queue, err = j.device.NewQueue()
	if err != nil {
		return nil, r, err
	}
	start := time.Now()
	if isBundle(j.path) {
		x, err = j.loadBundle(ctx)
	} else if j.file, err = graphfile.Load(ctx, j.device, j.path, j.load); err == nil {
		if j.tune { // which runs the kernels, on copies of their inputs
			err = j.file.Initialize(ctx)
		}
		start = time.Now()
		if err == nil {
			x, err = j.finalizeWith(ctx, j.options...)
		}
	}
	if err != nil {
		return nil, r, err
	}
	done := x.Report()
	r = report{
		Device: j.device.Info().Name, Commands: done.Commands, Launches: done.Launches,
		Internalized:    lo.Map(done.Internalized, func(b *ir.Buffer, _ int) string { return b.Name }),
		BarriersRemoved: done.BarriersRemoved, DeviceBytes: j.device.Allocated(),
		FinalizeMS: time.Since(start).Seconds() * 1000, Remarks: append([]ir.Remark{}, append(j.file.Warnings, done.Remarks...)...),
	}
	for _, remark := range r.Remarks {
		if remark.Warning {
			warn(remark.Message)
		}
	}
	return x, r, nil
}

func (j *job) finalizeWith(ctx context.Context, options ...fusec.Option) (*fusec.Executable, error) {
	if j.strict {
		options = append(options, fusec.Strict())
	}
	if j.outOfBounds {
		options = append(options, fusec.AllowOutOfBounds())
	}
	before := debug.SetGCPercent(gcPercent(len(j.file.Graph.Nodes())))
	defer debug.SetGCPercent(before)
	x, err := j.file.Graph.Finalize(ctx, options...)
	if err != nil || len(j.sizes) == 0 {
		return x, err
	}
	return x, x.Update(ctx, lo.MapToSlice(j.sizes, func(name string, value int) fusec.Change { return j.file.Sizes[name].To(value) })...)
}

// gcPercent returns how much garbage planning may leave. It makes much and keeps little, so a short graph is planned
// a third sooner with more room; a long one is itself most of the heap, which is not to double.
func gcPercent(commands int) int {
	switch {
	case commands <= 5000:
		return 300
	case commands <= 50000:
		return 100
	}
	return 40
}

func (j *job) runOnce(ctx context.Context, x *fusec.Executable) error {
	done, err := j.queue.SubmitContext(ctx, x)
	if err != nil {
		return err
	}
	return done.Wait(ctx)
}

func warn(message string) { fmt.Fprintln(os.Stderr, "fusec: warning:", message) }

// shownRemarks bounds the remarks in text; --json has them all.
const shownRemarks = 20

func (r report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s in %s\n", r.Device, counted(r.Commands, "command", "commands"), counted(r.Launches, "launch", "launches"))
	if len(r.Internalized) > 0 {
		fmt.Fprintf(&b, "  internalized: %s\n", strings.Join(r.Internalized, ", "))
	}
	if r.BarriersRemoved > 0 {
		fmt.Fprintf(&b, "  barriers removed: %d\n", r.BarriersRemoved)
	}
	remarks := lo.Reject(r.Remarks, func(r ir.Remark, _ int) bool { return r.Warning })
	for _, remark := range remarks[:min(len(remarks), shownRemarks)] {
		fmt.Fprintf(&b, "  [%s] %s\n", remark.Code, remark.Message)
	}
	if len(remarks) > shownRemarks {
		fmt.Fprintf(&b, "  and %d more remarks, which --json gives\n", len(remarks)-shownRemarks)
	}
	return b.String()
}

func counted(n int, one, many string) string {
	return fmt.Sprint(n, " ", lo.Ternary(n == 1, one, many))
}

// print writes a result as JSON, or else the text.
func (j *job) print(result any, text string) error {
	if j.json {
		return printJSON(j.out, result)
	}
	_, err := io.WriteString(j.out, text)
	return err
}
