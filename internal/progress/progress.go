// Package progress tells someone at a terminal what slow work is under way.
//
// The work names its steps through its context, and so needs to know nothing of who is watching, if anyone is.
package progress

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// A command that is over this soon shows nothing.
	quiet = 400 * time.Millisecond
	tick  = 100 * time.Millisecond
)

// A display is one line that shows the steps under way. It is empty between steps, so that output there needs no care.
type display struct {
	out     io.Writer
	columns func() int
	start   time.Time

	mu    sync.Mutex
	steps []*string
	drawn int // columns
}

type key struct{}

// Show returns a context whose steps are shown on a terminal, until stop is called.
func Show(ctx context.Context, terminal io.Writer, columns func() int) (_ context.Context, stop func()) {
	d := &display{out: terminal, columns: columns, start: time.Now()}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for wait := quiet; ; wait = tick {
			select {
			case <-time.After(wait):
				d.change(d.draw)
			case <-stopping:
				d.change(d.erase)
				return
			}
		}
	}()
	return context.WithValue(ctx, key{}, d), sync.OnceFunc(func() { close(stopping); <-stopped })
}

// Begin starts a step, which lasts until end is called.
func Begin(ctx context.Context, format string, args ...any) (end func()) {
	d, ok := ctx.Value(key{}).(*display)
	if !ok {
		return func() {}
	}
	s := new(fmt.Sprintf(format, args...))
	d.change(func() { d.steps = append(d.steps, s) })
	return func() {
		d.change(func() {
			d.steps = slices.DeleteFunc(d.steps, func(t *string) bool { return t == s })
			if len(d.steps) == 0 {
				d.erase()
			}
		})
	}
}

func (d *display) change(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

// draw shows the oldest step, which says what for, and the newest. It uses no escape codes, which not every terminal takes.
func (d *display) draw() {
	if len(d.steps) == 0 {
		return
	}
	text := fmt.Sprintf("%.1f s  %s", time.Since(d.start).Seconds(), *d.steps[0])
	if len(d.steps) > 1 {
		text += ": " + *d.steps[len(d.steps)-1]
	}
	var line strings.Builder
	width, room := 0, d.columns()-1 // a line that wraps cannot be drawn over
	for _, r := range text {
		cells := 1
		if r >= 0x1100 { // it may be a wide one
			cells = 2
		}
		if width+cells > room {
			break
		}
		if !unicode.IsControl(r) {
			line.WriteRune(r)
			width += cells
		}
	}
	fmt.Fprint(d.out, "\r", line.String(), strings.Repeat(" ", max(d.drawn-width, 0)))
	d.drawn = width
}

func (d *display) erase() {
	if d.drawn > 0 {
		fmt.Fprint(d.out, "\r", strings.Repeat(" ", d.drawn), "\r")
		d.drawn = 0
	}
}
