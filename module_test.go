package fusec_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/ir"
)

// TestCasesAsSPIRV has clang optimize each case's programs, and llvm-spirv translate them.
func TestCasesAsSPIRV(t *testing.T) {
	paths := cases(t, "basic")
	if *slow {
		paths = cases(t, "basic", "rules", "groups", "language", "fold", "recompute", "tiling", "small", "source", "epilogue")
	}
	unfinished := 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			d := devicetest.Open(t)
			source := loadCase(t, d, path, readExpectation(t, path).set)
			unfinished++
			file := get(graphfile.Load(t.Context(), d, asSPIRV(t, source), graphfile.Options{}))(t)
			for _, n := range file.Graph.IR().Nodes {
				if n.Kernel != nil && n.Kernel.Opaque != "" && !d.Info().SPIRV {
					t.Skip("it is not readable: ", n.Kernel.Opaque)
				}
			}
			fused := get(file.Graph.Finalize(t.Context(), fusec.Strict(), fusec.Fuse(fusec.Always)))(t)
			compareRuns(t, d, file, fused, fusec.Strict())
			unfinished--
			// The rest test what the driver's own compiler makes of a source, or what a language or fast math leaves open.
			fast := slices.ContainsFunc(file.Graph.IR().Nodes, func(n *ir.Node) bool { return n.Kernel != nil && n.Kernel.Math != "" })
			if folder := filepath.Base(filepath.Dir(path)); fast || folder == "source" || folder == "language" {
				return
			}
			want := resultsOf(t, d, source, get(source.Graph.Finalize(t.Context(), fusec.Strict(), fusec.Fuse(fusec.Never)))(t))
			for name, got := range resultsOf(t, d, file, fused) {
				if !bytes.Equal(got, want[name]) {
					t.Errorf("%s is not what the source gives", name)
				}
			}
		})
	}
	if unfinished > len(paths)/20 {
		t.Errorf("%d of %d cases did not run", unfinished, len(paths))
	}
}

func resultsOf(t *testing.T, d *fusec.Device, file *graphfile.File, x *fusec.Executable) map[string][]byte {
	get(0, file.Initialize(t.Context()))(t)
	get(0, get(get(d.NewQueue())(t).Submit(x))(t).Wait(t.Context()))(t)
	results := map[string][]byte{}
	for _, b := range file.Buffers {
		if !b.Internal {
			results[b.Name] = get(b.Read(t.Context()))(t)
		}
	}
	return results
}

// asSPIRV saves a graph with a module in place of each source, and returns its path.
func asSPIRV(t *testing.T, file *graphfile.File) string {
	folder := t.TempDir()
	path := filepath.Join(folder, "graph.yaml")
	get(0, file.Initialize(t.Context()))(t)
	if err := graphfile.Save(t.Context(), file.Graph, path); err != nil {
		t.Skip("it cannot be saved: ", err)
	}
	var root yaml.Node
	get(0, yaml.Unmarshal(get(os.ReadFile(path))(t), &root))(t)
	top := root.Content[0].Content
	at := slices.IndexFunc(top, func(n *yaml.Node) bool { return n.Value == "programs" })
	if at < 0 {
		t.Skip("it has no program")
	}
	for _, n := range top[at+1].Content {
		var p struct {
			Name, File, Options string
			Headers             map[string]string
		}
		get(0, n.Decode(&p))(t)
		for name, text := range p.Headers {
			get(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))(t)
			get(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))(t)
		}
		opts := get(options.Parse(p.Options))(t)
		flags := slices.Concat([]string{"-I" + folder, "-ffp-contract=off"}, opts.Clang())
		text := opts.Prelude() + string(get(os.ReadFile(filepath.Join(folder, p.File)))(t))
		module, err := devicetest.SPIRV(t, text, flags...)
		if err != nil { // an old llvm-spirv lacks some of what the optimizer makes
			module, err = devicetest.SPIRV(t, text, append(flags, "-O0")...)
		}
		if err != nil {
			t.Skip("it cannot be made a module: ", err)
		}
		get(0, os.WriteFile(filepath.Join(folder, p.File+".spv"), module, 0o600))(t)
		get(0, n.Encode(map[string]string{"name": p.Name, "file": p.File + ".spv", "options": strings.Join(opts.Math, " ")}))(t)
	}
	get(0, os.WriteFile(path, get(yaml.Marshal(&root))(t), 0o600))(t)
	return path
}

func buildLambdas(t *testing.T, d *fusec.Device, constants map[int]any) (*fusec.Program, error) {
	return d.BuildModule(t.Context(), fusec.Module{Bytes: get(devicetest.SPIRV(t, devicetest.Lambdas, "-xir", "-O0"))(t), Constants: constants})
}

func TestAModulesCapturesAndConstants(t *testing.T) {
	for items, launches := range map[int]int{1024: 1, 256: 2} { // with 256, each has several elements
		d := devicetest.Open(t)
		k := get(get(buildLambdas(t, d, map[int]any{7: 5}))(t).Kernel("rounded"))(t)
		const n = 1001
		x, between := get(fusec.Alloc[float32](d, n))(t), get(fusec.Alloc[float32](d, n+1, fusec.Internal()))(t).Add(1)
		data := slices.Repeat([]float32{1}, n)
		get(0, x.Write(t.Context(), data))(t)
		g := d.NewGraph()
		first := get(g.Add(fusec.Launch(k, fusec.Items(items), n, []uint32{3 << 30}, between, x)))(t)
		get(g.Add(fusec.Launch(k, fusec.Items(items/2*2+32), n, []int{0}, x, between), first))(t)
		fused := get(g.Finalize(t.Context(), fusec.Fuse(fusec.Always)))(t)
		get(get(d.NewQueue())(t).Submit(fused))(t)
		get(0, x.Read(t.Context(), data))(t)
		if got := fused.Report().Launches; got != launches || slices.Min(data) != 40 || slices.Max(data) != 40 {
			t.Errorf("%d launches give %v to %v; want %d, and 40\n%s", got, slices.Min(data), slices.Max(data), launches, fused.Source())
		}
	}
}

func TestBadConstants(t *testing.T) {
	d := devicetest.Open(t)
	for want, constants := range map[string]map[int]any{"no specialization constant 8": {8: 1}, "not an integer": {7: 0.5}, "one number": {7: []int{1, 2}}} {
		if _, err := buildLambdas(t, d, constants); !errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamagedModules(t *testing.T) {
	d, whole := devicetest.Open(t), get(devicetest.SPIRV(t, devicetest.Lambdas, "-xir", "-O0"))(t)
	unknown := slices.Clone(whole)
	copy(unknown[len(whole)-8:], []byte{0xf0, 0xff}) // in place of the last return
	for name, data := range map[string][]byte{
		"empty": nil, "text": []byte(devicetest.Lambdas), "odd": whole[:len(whole)-1], "cut": whole[:len(whole)-4], "half": whole[:len(whole)/8*4], "unknown": unknown,
	} {
		if _, err := d.BuildModule(t.Context(), fusec.Module{Name: name, Bytes: data}); !errors.Is(err, fusec.ErrInvalid) ||
			!strings.HasPrefix(err.Error(), name+": it is not a valid SPIR-V module") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAModuleIsSavedAndBundled(t *testing.T) {
	d := devicetest.Open(t)
	first := get(graphfile.Load(t.Context(), d, asSPIRV(t, get(graphfile.Load(t.Context(), d, cases(t, "basic")[0], graphfile.Options{}))(t)), graphfile.Options{}))(t)
	path := filepath.Join(t.TempDir(), "again.yaml")
	get(0, first.Initialize(t.Context()))(t)
	get(0, graphfile.Save(t.Context(), first.Graph, path))(t)
	again := get(graphfile.Load(t.Context(), d, path, graphfile.Options{}))(t)
	x := get(again.Graph.Finalize(t.Context(), fusec.Fuse(fusec.Never)))(t)
	bundled, loaded, err := graphfile.LoadBundle(t.Context(), d, "bundle", get(again.Bundle(x))(t), graphfile.Options{})
	get(0, err)(t)
	want := resultsOf(t, d, first, get(first.Graph.Finalize(t.Context(), fusec.Fuse(fusec.Never)))(t))
	for name, got := range resultsOf(t, d, bundled, loaded) {
		if !bytes.Equal(got, want[name]) {
			t.Errorf("%s differs", name)
		}
	}
}
