package fusec_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/fusec/fusec"
)

func TestABundleHasTheValuesOfItsMoment(t *testing.T) {
	r := newRig(t)
	x, y := get(fusec.Alloc[float32](r.device, n, fusec.Named("a")))(t), get(fusec.Alloc[float32](r.device, n, fusec.Named("a")))(t)
	scale := fusec.NewDynamic(5.0)
	made := get(r.record(r.axpb(x, r.t, scale, 0), r.axpb(r.t, y, 3, 1)).Finalize(t.Context()))(t)
	r.ok(made.Update(t.Context(), scale.To(2)))
	data := get(made.Bundle())(t)

	t.Setenv("FUSEC_CLANG", "/no/such/clang")
	loaded, memory, err := r.device.LoadBundle(t.Context(), data)
	r.ok(err)
	if len(memory) != 2 || loaded.Report().Launches != 1 || loaded.Report().Commands != 2 {
		t.Fatalf("it has the memory %v, and %+v", memory, loaded.Report())
	}
	r.ok(fusec.Cast[float32](memory["a"]).Write(t.Context(), values(func(i float32) float32 { return i })))
	r.ok(get(r.queue.Submit(loaded))(t).Wait(t.Context()))
	r.expect(fusec.Cast[float32](memory["a'"]), sixTimesPlusOne)

	allocated := r.device.Allocated()
	_, _, err = r.device.LoadBundle(t.Context(), bytes.Replace(data, []byte(`"value": "`), []byte(`"value": "00`), 1))
	r.fails(err, fusec.ErrInvalid, "it needs 4 bytes, and has 5")
	if r.device.Allocated() != allocated {
		t.Error("a bundle that was refused has kept memory")
	}
}

func TestWhatABundleCannotHold(t *testing.T) {
	r := newRig(t)
	task := fusec.HostTask(func(context.Context) error { return nil }).At("the task")
	r.fails(second(get(r.record(task).Finalize(t.Context()))(t).Bundle()), fusec.ErrInvalid, "the task: host task")
}

// The file is as version 1 was first written, and must never be changed. Only its device is this machine's.
func TestABundleOfVersion1(t *testing.T) {
	r := newRig(t)
	data := get(os.ReadFile("testdata/bundles/version-1.json"))(t)
	for mark, name := range map[string]string{`"DEVICE"`: r.device.Info().Name, `"PLATFORM"`: r.device.Info().Platform} {
		data = bytes.Replace(data, []byte(mark), get(json.Marshal(name))(t), 1)
	}
	x, memory, err := r.device.LoadBundle(t.Context(), data)
	r.ok(err)
	r.ok(get(r.queue.Submit(x))(t).Wait(t.Context()))
	r.expect(fusec.Cast[float32](memory["y"]), func(i float32) float32 { return []float32{9, 7, 13}[min(int(i), 2)] })
}

func TestADescribedDeviceRunsNothing(t *testing.T) {
	d := get(fusec.OpenDescribed([]fusec.DeviceInfo{newRig(t).device.Info()}, ""))(t)
	r := &rig{T: t, device: d, program: get(d.Build(t.Context(), fusec.Source{Text: source}))(t), queue: get(d.NewQueue())(t)}
	r.x, r.y, r.t = get(fusec.Alloc[float32](d, n))(t), get(fusec.Alloc[float32](d, n))(t), get(fusec.Alloc[float32](d, n, fusec.Internal()))(t)
	x := get(r.pair().Finalize(t.Context(), fusec.Tune()))(t)
	if report := x.Report(); report.Launches != 1 || remark(report, "not-tuned") == "" || d.Allocated() != 0 {
		t.Errorf("%d bytes are allocated; %+v", d.Allocated(), report)
	}
	oneArgument := r.finalize(r.record(fusec.Launch(r.kernel("fours"), fusec.Items(n), r.y)))
	r.launches(oneArgument.Report(), 1)
	r.fails(second(r.queue.Submit(x)), fusec.ErrInvalid, "only described")
	r.fails(second(r.queue.Enqueue(r.axpb(r.x, r.y, 1, 1))), fusec.ErrInvalid, "only described")
	r.fails(r.x.Map(t.Context(), 1, func([]float32) {}), fusec.ErrInvalid, "only described")
	r.fails(second(fusec.Alloc[byte](d, 1<<50)), fusec.ErrInvalid, "the device has")
	if _, err := r.kernel("axpb").Generate(); err == nil {
		t.Error("code was built with no driver")
	}
	r.ok(d.Close())
	r.fails(second(fusec.OpenDescribed([]fusec.DeviceInfo{{}}, "")), fusec.ErrInvalid, "lacks its limits")
}
