package fusec_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
)

const caller = "float f(float); kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = f(x[get_global_id(0)]); }"

// twice runs a program's first kernel from x to t, and from t to y.
func (r *rig) twice(p *fusec.Program) *fusec.Graph {
	k := p.Kernels()[0]
	return r.record(fusec.Launch(k, fusec.Items(n), r.x, r.t), fusec.Launch(k, fusec.Items(n), r.t, r.y))
}

func TestLinkedKernels(t *testing.T) {
	const shared = "inline float one(float x) { return x + A; }\n"
	for name, c := range map[string]struct {
		sources  []fusec.Source
		launches int
	}{
		"static in both": {[]fusec.Source{
			{Text: "static " + shared + caller, Options: "-DA=7"}, {Text: "static " + shared + "float f(float x) { return one(x); }", Options: "-DA=1"},
		}, 1},
		"extern inline": {[]fusec.Source{{Text: caller}, {Text: "extern inline float f(float x) { return x + 1; }"}}, 1},
		"weak": {[]fusec.Source{
			{Text: "__attribute__((weak)) float f(float x) { return 0; }" + caller}, {Text: "float f(float x) { return x + 1; }\x00"},
		}, 1},
		"a variable": {[]fusec.Source{
			{Text: "extern global float by; static global float own = 5; " + strings.Replace(caller, "= f", "= by + own - 5 + f", 1)},
			{Text: "global float by = 3; static global float own = -2; float f(float x) { return x + own; }"},
		}, 1},
		"other math": {[]fusec.Source{{Text: caller}, {Text: "float f(float x) { return x + 1; }", Options: "-cl-mad-enable"}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			for _, mode := range []fusec.Mode{fusec.Never, fusec.Always} {
				r := newRig(t)
				report := r.run(r.twice(get(r.device.Link(t.Context(), c.sources...))(t)), fusec.Fuse(mode))
				r.expect(r.y, func(i float32) float32 { return i + 2 })
				if mode == fusec.Always && report.Launches != c.launches {
					t.Errorf("got %+v", report)
				}
			}
		})
	}
}

func TestSourcesThatDoNotLink(t *testing.T) {
	d := devicetest.Open(t)
	const f, overloadable = "float f(float x) { return x; }", "__attribute__((overloadable)) "
	for want, sources := range map[string][]fusec.Source{
		"a.cl uses f, which none":                             {{Name: "a.cl", Text: caller}, {Text: "static " + f}},
		"source 1 uses table, which none":                     {{Text: caller}, {Text: "extern constant float table[]; float f(float x) { return table[0]; }"}},
		"f is defined in both source 1 and source 2":          {{Text: caller}, {Text: f}, {Text: f}},
		"f has one type in source 0, and another in source 1": {{Text: caller}, {Text: "float f(double x) { return x; }"}},
		"source 0 uses f(float), which none":                  {{Text: overloadable + caller}, {Text: overloadable + "float f(int x) { return x; }"}},
		"b.cl:2":                                              {{Text: caller}, {Name: "b.cl", Text: "\nnonsense"}},
		"no source":                                           nil,
	} {
		if _, err := d.Link(t.Context(), sources...); !errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q; got %v", want, err)
		}
	}
}

// Drivers differ on whether such a function is defined twice. By C99 it is not.
func TestAnInlineFunctionInTwoSources(t *testing.T) {
	const shared = "inline float one(float x) { return x + 1; }\n"
	sources := []fusec.Source{{Text: shared + strings.Replace(caller, "= f(", "= one(0) * f(", 1)}, {Text: shared + "float f(float x) { return one(x); }"}}
	d := devicetest.Open(t)
	if _, err := d.Link(t.Context(), sources...); err != nil && !strings.Contains(err.Error(), "one is defined in both") {
		t.Errorf("got %v", err)
	}
	described := get(fusec.OpenDescribed([]fusec.DeviceInfo{d.Info()}, ""))(t)
	defer described.Close()
	if k := get(described.Link(t.Context(), sources...))(t).Kernels()[0].IR(); k.Opaque != "" {
		t.Error(k.Opaque)
	}
}

// A saved graph and a bundle hold every source, and a header that a macro names.
func TestLinkedProgramsTravel(t *testing.T) {
	r, include, saved := newRig(t), t.TempDir(), filepath.Join(t.TempDir(), "g.yaml")
	r.ok(os.WriteFile(filepath.Join(include, "one.h"), []byte("#define ONE ('1' - ZERO)\x00"), 0o600))
	g := r.twice(get(r.device.Link(t.Context(), fusec.Source{Text: caller}, fusec.Source{
		Text:    "#define QUOTE(x) #x\n#include QUOTE(one.h)\nfloat f(float x) { return x + ONE; }",
		Options: "-DZERO='0' -I " + include,
	}))(t))
	r.ok(graphfile.Save(t.Context(), g, saved))
	data := get(get(g.Finalize(t.Context(), fusec.Fuse(fusec.Never)))(t).Bundle())(t)
	r.ok(os.RemoveAll(include))

	other := newRig(t)
	file := get(graphfile.Load(t.Context(), other.device, saved, graphfile.Options{}))(t)
	r.ok(file.Initialize(t.Context()))
	if report := other.run(file.Graph); report.Launches != 1 {
		t.Errorf("got %+v", report)
	}
	other.expect(fusec.Cast[float32](file.Buffers[len(file.Buffers)-1].Memory), func(i float32) float32 { return i + 2 })

	t.Setenv("FUSEC_CLANG", "no-such-clang")
	x, memory, err := other.device.LoadBundle(t.Context(), data)
	r.ok(err)
	q := get(other.device.NewQueue())(t)
	r.ok(second(q.Submit(x)))
	r.ok(other.device.Wait(t.Context()))
	other.expect(fusec.Cast[float32](memory[file.Buffers[len(file.Buffers)-1].Name]), func(float32) float32 { return 2 })
}

func TestUnreadLinkedKernelsTakeOffsets(t *testing.T) {
	t.Setenv("FUSEC_CLANG", "no-such-clang")
	r := newRig(t)
	k := get(r.device.Link(t.Context(), fusec.Source{Text: "float f(float x) { return x - 1; }"}, fusec.Source{Text: caller}))(t).Kernels()[0]
	r.run(r.record(fusec.Launch(k, fusec.Items(n-1), r.x.Add(1), r.y), fusec.Fill(r.y.Add(n-1), n-1, 1)))
	r.expect(r.y, func(i float32) float32 { return i })
}

func TestWhatClangCannotBeToldRunsUnfused(t *testing.T) {
	r := newRig(t)
	p := get(r.device.Build(t.Context(), fusec.Source{Text: caller + "float f(float x) { return x + sizeof(__TIME__); }"}))(t)
	report := r.run(r.twice(p))
	r.expect(r.y, func(i float32) float32 { return i + 18 })
	if report.Launches != 2 || len(report.Remarks) == 0 || !strings.Contains(report.Remarks[0].Message, "__TIME__") {
		t.Errorf("got %+v", report)
	}
}

func TestNULsEndASource(t *testing.T) {
	r := newRig(t)
	r.run(r.twice(get(r.device.Build(t.Context(), fusec.Source{
		Text: "#include \"f.h\"\n" + caller + "\x00\x00", Options: "-Werror", Headers: map[string]string{"f.h": "float f(float x) { return x + 1; }\n\x00"},
	}))(t)))
	r.expect(r.y, func(i float32) float32 { return i + 2 })
	if _, err := r.device.Build(t.Context(), fusec.Source{Text: "i\x00n\x00t\x00 \x00"}); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("got %v", err)
	}
}
