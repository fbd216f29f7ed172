package fusec_test

import (
	"context"
	"testing"

	"github.com/fusec/fusec"
)

func TestACopyAcrossDevicesWaitsForItsEvent(t *testing.T) {
	from, to, release := newRig(t), newRig(t), make(chan struct{})
	get(from.queue.Enqueue(fusec.HostTask(func(context.Context) error { <-release; return nil })))(t)
	written := get(from.queue.Submit(get(from.pair().Finalize(t.Context()))(t)))(t)
	x := get(to.record(fusec.CopyAcross(to.t.Add(1), from.y, n-1).After(written), to.axpb(to.t, to.y, 2, 0)).Finalize(t.Context()))(t)
	get(to.queue.Submit(x))(t)
	close(release)
	to.expect(to.y, func(i float32) float32 { return max(2*sixTimesPlusOne(i-1), 0) })
}

func TestBadCopiesAcrossDevices(t *testing.T) {
	from, to := newRig(t), newRig(t)
	for want, c := range map[string]fusec.Command{
		"t is internal":             fusec.CopyAcross(to.y, from.t, n),
		"use Copy":                  fusec.CopyAcross(to.y, to.x, n),
		"belongs to another device": fusec.CopyAcross(from.y, to.x, n),
		"across_test.go":            fusec.CopyAcross(to.y, from.x.Add(1), n),
		"copy across devices":       fusec.CopyAcross(to.y, fusec.Ptr[float32]{}, 0),
	} {
		to.fails(second(to.device.NewGraph().Add(c)), fusec.ErrInvalid, want)
	}
	x := get(to.record(fusec.CopyAcross(to.y, from.x, n)).Finalize(t.Context()))(t)
	to.ok(from.device.Close())
	to.fails(get(to.queue.Submit(x))(t).Wait(t.Context()), fusec.ErrClosed, "copy across devices")
}
