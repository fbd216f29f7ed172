package main

import (
	"context"
	"io"
	"time"

	"github.com/fusec/fusec"
)

// A traceEvent is one of Chrome's Trace Event Format, which Perfetto opens. Its times are in microseconds.
type traceEvent struct {
	Name     string            `json:"name"`
	Phase    string            `json:"ph"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Args     map[string]string `json:"args,omitempty"`
}

// runTraced is runOnce, and writes when each launch ran, by the device's clock, to a file unless the path is "".
func (j *job) runTraced(ctx context.Context, x *fusec.Executable, path string) error {
	if path == "" {
		return j.runOnce(ctx, x)
	}
	queue, err := j.device.NewQueue(fusec.Profiling())
	if err != nil {
		return err
	}
	done, err := queue.SubmitContext(ctx, x)
	if err != nil {
		return err
	}
	profile, err := done.Profile(ctx)
	if err != nil {
		return err
	}
	events := []traceEvent{
		{Name: "process_name", Phase: "M", Process: 1, Thread: 1, Args: map[string]string{"name": j.device.Info().Name}},
		{Name: "thread_name", Phase: "M", Process: 1, Thread: 1, Args: map[string]string{"name": j.path}},
	}
	micro := func(t time.Duration) float64 { return float64(t) / float64(time.Microsecond) }
	for _, span := range profile.Launches {
		events = append(events, traceEvent{
			Name: span.Label, Phase: "X", Start: micro(span.Start - profile.Launches[0].Start), Duration: micro(span.End - span.Start), Process: 1, Thread: 1,
		})
	}
	return j.writeFor("--trace", path, func(w io.Writer) error { return printJSON(w, map[string]any{"traceEvents": events}) })
}
