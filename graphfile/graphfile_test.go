package graphfile_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/number"
)

const graph = `version: 1
params: {n: 4, y: n / 3}
programs:
  - source: |
      kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }
buffers:
  x: {type: int, count: n, init: iota}
commands:
  - {kernel: add, global: n, args: [x, y]}
`

// run runs a graph file, with other files beside it, and returns its buffers as text.
func run(t *testing.T, d *fusec.Device, text string, opts graphfile.Options, beside ...string) (string, error) {
	dir := filepath.Join(t.TempDir(), "a folder é")
	for file := range slices.Chunk(append(beside, "g.yaml", text), 2) {
		path := filepath.Join(dir, file[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	f, err := graphfile.Load(t.Context(), d, filepath.Join(dir, "g.yaml"), opts)
	if err != nil {
		return "", err
	}
	x, err := f.Graph.Finalize(t.Context())
	if err = errors.Join(err, f.Initialize(t.Context())); err != nil {
		return "", err
	}
	q, _ := d.NewQueue()
	if _, err := q.Submit(x); err != nil {
		return "", err
	}
	var words []string
	for _, b := range f.Buffers {
		data, err := b.Read(t.Context())
		if err != nil {
			return "", err
		}
		element, _ := number.TypeNamed(b.Type)
		for lane := range slices.Chunk(data, int(element.LaneSize())) {
			words = append(words, number.Get(lane, element.Scalar).String())
		}
	}
	return strings.Join(words, " "), nil
}

func TestSpellings(t *testing.T) {
	d := devicetest.Open(t)
	for name, text := range map[string]string{
		"plain":     graph,
		"Windows":   "\ufeff" + strings.ReplaceAll(graph, "\n", "\r\n"),
		"numbers":   strings.Replace(graph, "n: 4, y: n / 3", `n: 0x4, m: 4e0, y: "pow(1_0, 2) % 99 * max(1.0f, m / 8)"`, 1),
		"merge key": strings.Replace(graph, "x: {type: int,", "x: {<<: {type: int, count: 9},", 1),
		"document":  "---\n" + graph + "...\n",
		"JSON": `{"version": 1, "programs": [{"source": "kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }"}],
	"buffers": {"x": {"type": "int", "count": 4, "init": [0, 1, 2, 3]}},
	"commands": [{"kernel": "add", "global": [4], "args": ["x + 0", 1]}]}`,
	} {
		if got, err := run(t, d, text, graphfile.Options{}); got != "1 2 3 4" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got, err := run(t, d, graph, graphfile.Options{Set: map[string]string{"n": "2 * 3"}}); got != "2 3 4 5 6 7" {
		t.Errorf("a parameter that is set must reach later ones: got %q, %v", got, err)
	}
}

func TestProgramsAndIncludes(t *testing.T) {
	t.Setenv("FUSEC_CACHE", t.TempDir())
	const text = `version: 1
programs:
  - {name: one, file: src/k.cl, options: '-I inc -DSCALE=${6 / 4}'}
  - {name: two, file: src\k.cl, options: '-Iinc "-DSCALE=${6.0 / 3} / 4"'}
buffers: {x: {type: float, count: 2}}
commands: [{kernel: one.k, global: 1, args: [x]}, {kernel: two.k, global: 1, args: [x + 1]}]`
	got, err := run(t, devicetest.Open(t), text, graphfile.Options{}, "inc/far.h", "#define FAR 10\n", "src/near.h", "#define NEAR 100\n",
		"src/k.cl", "\ufeff#include \"far.h\"\r\n#include \"near.h\"\r\nkernel void k(global float *x) { *x = FAR + NEAR + SCALE; }")
	if got != "111 110.5" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestContents(t *testing.T) {
	d := devicetest.Open(t)
	for buffer, want := range map[string]string{
		"{type: float3, count: 2, init: iota}":                              "0 1 2 3 4 5",
		"{type: short2, count: 2, init: [-1, 7]}":                           "-1 7 -1 7",
		"{type: half, count: 3, init: [0.1, -0.0, 1.00048829]}":             "0.0999755859375 -0 1.0009765625",
		"{type: ulong, count: 1, init: 18446744073709551615}":               "18446744073709551615",
		"{type: double, count: 2, init: [-.inf, nan]}":                      "-Inf NaN",
		"{type: char, count: 3, init: {random: [-128, -127]}}":              "-128 -128 -128",
		"{type: half, count: 4, init: {random: [1, 1.0009765625]}}":         "1 1 1 1",
		"{type: uchar, count: 0}":                                           "",
		"{type: int2, count: 3}}\ncommands: [{fill: x + 1, value: [4, 5]}]": "0 0 4 5 4 5",
	} {
		text := fmt.Sprintf("version: 1\nbuffers: {x: %s}\ncommands: []", buffer)
		if strings.Contains(buffer, "commands") {
			text = "version: 1\nbuffers: {x: " + buffer
		}
		if got, err := run(t, d, text, graphfile.Options{}); got != want || err != nil {
			t.Errorf("%s: got %q, %v", buffer, got, err)
		}
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	d := devicetest.Open(t)
	bomb := "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	const command = "{kernel: add, global: n, args: [x, y]}"
	for _, c := range [][3]string{
		{graph, "", "the file is empty"},
		{graph, "[1]", ":1: a graph file must be a mapping"},
		{graph, bomb, "aliases expand"},
		{graph, "a: &a [*a]", "holds it"},
		{"version: 1", "version: 2", ":1: the file has version 2"},
		{"version: 1\n", "", `needs the key "version"`},
		{"buffers:", "bufers:", `:6: a graph file has no key "bufers"; did you mean "buffers"?`},
		{"n: 4,", "n: 4, n: 5,", `:2: the key "n" is repeated`},
		{"n / 3", "n / 0", ":2: y: in \"n / 0\": it divides by zero"},
		{"n / 3", "m + 1", `:2: y: in "m + 1": "m" is not a parameter`},
		{"y]}", "y]", "g.yaml:"},
		{"+= by", "+= bye", "g.yaml:5"},
		{"- source: |", "- file: gone.cl\n    name: |", ":4: open "},
		{"- source", "- options: -fplugin=x\n    source", `:4: "-fplugin=x" is not an OpenCL build option`},
		{"type: int", "type: flaot", `:7: "flaot" is not an OpenCL scalar or vector type; did you mean "float"?`},
		{"count: n", "count: -n", ":7: count must be a whole number"},
		{"count: n", "count: 1e13", ":7: x needs 40000000000000 bytes"},
		{"init: iota", "init: [1, 2]", ":7: init has 2 numbers, and needs 4"},
		{"init: iota", "init: 0.5", ":7: init: 0.5 is not an integer"},
		{"init: iota", "init: gone.npy", "gone.npy cannot be read into x"},
		{"init: iota", "internal: maybe", ":7: internal must be one of false, true"},
		{"  x: {", "  ../x: {", `:7: "../x" cannot name a buffer`},
		{"kernel: add", "kernel: ad", `:9: there is no kernel "ad"; did you mean "add"?`},
		{"kernel: add", "kernal: add", `:9: a command has no key "kernal"`},
		{"[x, y]", "[z, y]", `:9: there is no buffer "z"`},
		{"[x, y]", "[x]", ":9: add: it takes 2 arguments, and has 1"},
		{"[x, y]", "[x, x]", ":9: argument 1 (by) of add is a value of type int"},
		{"[x, y]", "[x, 1e10]", ":9: add: argument 1 (int by): 1e+10 does not fit"},
		{"[x, y]", "[x + 5, y]", ":9: element 5 is outside x"},
		{"[x, y]", "[x + 1, y]", "g.yaml:5, outside the 16 bytes"},
		{"global: n", "global: n, local: 3", ":9: add: the local size 3 does not divide"},
		{"global: n", "global: n, after: start", `:9: no earlier command has the id "start"`},
		{command, "barier", `:9: "barier" is not a command`},
		{command, "{copy: x, to: x + 1, count: 2}", ":9: copy: its source and destination overlap"},
		{command, "{repeat: 1e9, commands: []}", ":9: there are more than 1000000 commands"},
		{command, strings.Repeat("{repeat: 1, commands: [", 65) + strings.Repeat("]}", 65), "nest more than 64"},
	} {
		_, err := run(t, d, strings.Replace(graph, c[0], c[1], 1), graphfile.Options{})
		if !errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.60q: got %v, want %q", c[1], err, c[2])
		}
	}
}
