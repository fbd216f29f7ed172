package graphfile_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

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
		"UTF-16":    get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(graph))(t),
		"comments":  "# größe\n" + strings.NewReplacer("iota}\n", "iota} # 大小\n", "+= by;", "+= by; /* é */").Replace(graph),
		"names":     strings.NewReplacer("y:", "größe:", " x:", " 数 1:", "[x, y]", "[数 1, größe]").Replace(graph),
		"anchors":   "x-ints: &ints {type: int, count: &size n}\n" + strings.NewReplacer("type: int, count: n", "<<: *ints", "global: n", "global: *size").Replace(graph),
		"suffixes":  strings.Replace(graph, "n: 4, y: n / 3", "n: 4u, y: 0.5f * 0b10", 1),
		"exponent":  strings.Replace(graph, "n: 4, y: n / 3", "m: 1e6, n: (m + 255) / 256 * 256 - 1_000_188, y: m / 999_999", 1),
		"bytes":     strings.Replace(graph, "[x, y]", "[x, {bytes: 01 00 00 00}]", 1),
		"counter":   strings.Replace(graph, "commands:", "commands:\n  - {repeat: 2, as: y, commands: [{repeat: y, as: i, commands: [empty]}]}", 1),
		"document":  "---\n" + graph + "...\n",
		"JSON": `{"$schema": "graph.schema.json", "version": 1, "programs": [{"source": "kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }"}],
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

func TestAParameterWithAnExponent(t *testing.T) {
	const text = `version: 1
params: {n: 1e3, inverse: 1 / n, again: 1 / inverse}
programs: [{source: 'kernel void k(global float *x, float f, int i) { int a[N]; x[0] = f; x[1] = i; x[2] = sizeof a; }', options: '-DN=${n}'}]
buffers: {x: {type: float, count: n / 300}}
commands: [{kernel: k, global: 1, args: [x, 250 * inverse, n / 16]}]`
	if got, err := run(t, devicetest.Open(t), text, graphfile.Options{}); got != "0.25 62 4000" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSourcesAsPeopleSaveThem(t *testing.T) {
	d := devicetest.Open(t)
	const source = "// größe\n#define BY \\\n  2\nkernel void k(global int *x) {\n  *x = BY;\n}"
	const text = "version: 1\nprograms: [{file: my kernel é.cl}]\nbuffers: {x: {type: int, count: 1}}\ncommands: [{kernel: k, global: 1, args: [x]}]"
	for name, saved := range map[string]string{
		"Windows": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"),
		"UTF-16":  get(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(source))(t),
		"Latin-1": strings.Replace(source, "öß", "\xf6\xdf", 1),
	} {
		if got, err := run(t, d, text, graphfile.Options{}, "my kernel é.cl", saved); got != "2" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `"*; int 'x' = #\n{"`
	text := strings.NewReplacer(" x:", " "+name+":", "[x,", "["+name+",").Replace(graph)
	d, path := devicetest.Open(t), filepath.Join(t.TempDir(), "*\" ??).yaml")
	check(t, os.WriteFile(path, []byte(text+text[strings.LastIndex(text, "  - "):]), 0o600))
	f := get(graphfile.Load(t.Context(), d, path, graphfile.Options{}))(t)
	check(t, f.Initialize(t.Context()))
	if got, r := results(t, d, f.Graph, fusec.Fuse(fusec.Always)); r.Launches != 1 || len(r.Remarks) > 0 || got[0][4] != 3 {
		t.Errorf("got %v, %+v", got, r)
	}
}

func TestAVariableAsABuffer(t *testing.T) {
	const text = `version: 1
programs: [{source: 'global int total = 5; kernel void k() { total += 2; }'}]
buffers: {sum: {type: int, count: 1, variable: total}}
commands: [{kernel: k, global: 1}]`
	d, path := devicetest.Open(t), filepath.Join(t.TempDir(), "g.yaml")
	if _, err := run(t, d, strings.Replace(text, "count: 1", "count: 2", 1), graphfile.Options{}); !strings.Contains(fmt.Sprint(err), "the variable has 4") {
		t.Errorf("with a wrong size: got %v", err)
	}
	check(t, os.WriteFile(path, []byte(text), 0o600))
	f := get(graphfile.Load(t.Context(), d, path, graphfile.Options{}))(t)
	for range 2 { // each time from its declared value
		check(t, f.Initialize(t.Context()))
		if got, _ := results(t, d, f.Graph); got[0][0] != 7 {
			t.Errorf("got %v", got)
		}
	}
	if _, err := f.Bundle(get(f.Graph.Finalize(t.Context()))(t)); !strings.Contains(fmt.Sprint(err), "rename the buffer sum to total") {
		t.Errorf("a bundle would lose the name: got %v", err)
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
	const command = "{kernel: add, global: n, args: [x, y]}"
	for _, c := range [][3]string{
		{graph, "", "the file is empty"},
		{command, "{while: x, commands: []}", `a while needs the key "limit"`},
		{command, "{if: x, type: float}", "the condition of this if must be an integer"},
		{command, "{while: x + 4, limit: 1, commands: []}", "its condition: 4 bytes from byte 16 on do not fit"},
		{command, "{if: x, else: [{repeat: 2e6, commands: [barrier]}]}", "there are more than 1000000 commands"},
		{graph, "[1]", ":1: a graph file must be a mapping"},
		{graph, "a: &a [*a]", "holds it"},
		{"version: 1", "version: 2", ":1: the file has version 2"},
		{"version: 1\n", "", `needs the key "version"`},
		{"buffers:", "bufers:", `:6: a graph file has no key "bufers"; did you mean "buffers"?`},
		{"n: 4,", "n: 4, n: 5,", `:2: the key "n" is repeated`},
		{"n / 3", "n / 0", ":2: y: in \"n / 0\": it divides by zero"},
		{"n / 3", "m + 1", `:2: y: in "m + 1": "m" is not a parameter`},
		{"y]}", "y]", "g.yaml:"},
		{"  x: {", "\tx: {", ":7: found character that cannot start any token; indent with spaces"},
		{"version: 1", "version:\u00a01", ":1: mapping values are not allowed in this context; the line has a no-break space"},
		{"- {kernel", "-\t{kernel", "the line has a tab"},
		{"  x: {", "\u2003 x: {", "the line has the unusual space U+2003"},
		{"type: int", "type: int\u00a0", ":7: \"int\\u00a0\" is not an OpenCL scalar or vector type; did you mean \"int\"? (the line has a no-break"},
		{"- source: |\n", "- source: |\n      // a\n      \t// b\n      // c\n      // d\n\t// e\n", ":9: found a tab character where an indentation space is expected; indent with spaces"},
		{"- source: |\n", "- source: |\n      // a\n      // b\n      // c\n\u00a0     // d\n", "; the line has a no-break space"},
		{"version: 1", "```yaml\nversion: 1", "remove the ```"},
		{"version: 1", "// a note\nversion: 1", ":1: mapping values are not allowed in this context; a comment starts with #"},
		{"programs:", "programs:\n  - {file: k.cl, options: -DN=${n}}", ":4: did not find expected ',' or '}'; inside {} or []"},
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
		{command, "{kind: barier}", ":9: kind must be one of barrier, fence, empty"},
		{command, "{repeat: 1, as: i, commands: []}\n  - {fill: x, value: i}", `:10: value: in "i": "i" is not a parameter`},
		{command, "{fill: x, value: 1, type: long, count: 3}", ":9: fill: 24 bytes from byte 0 on do not fit"},
		{"[x, y]", "[x, yy]", `:9: argument 1 (by) of add: in "yy": "yy" is not a parameter; did you mean "y"?`},
		{"[x, y]", "[xs, y]", `:9: there is no buffer "xs"; did you mean "x"?`},
		{"[x, y]", "[x, y % 0]", ":9: argument 1 (by) of add: in \"y % 0\": it divides by zero"},
		{"[x, y]", "[x, 0.5]", ":9: add: argument 1 (int by): 0.5 is not an integer"},
		{"[x, y]", "[x, [1, 2, 3]]", ":9: argument 1 (by) of add needs 1 numbers, and has 3"},
		{"[x, y]", "[x, {bytes: 01}]", ":9: add: argument 1 (int by): it needs 4 bytes, and has 1"},
		{"[x, y]", "[x, {bytes: 1}]", "two hexadecimal digits"},
		{"[x, y]", "[{local: 4}, y]", ":9: add: argument 0 (global int* x): local memory is only for a local pointer"},
		{"global: n", "global: n, global: n", `:9: the key "global" is repeated`},
		{"commands:", "  x: {type: int, count: 1}\ncommands:", `:8: the key "x" is repeated`},
		{"init: iota", "init: randon", `:7: init: "randon" is not iota, random, a .npy file or a parameter; did you mean "random"?`},
		{"init: iota", "internal_ranges: [[3, 2]]", ":7: 8 bytes from byte 12 on do not fit"},
		{"init: iota", "variable: total", `:7: there is no variable "total"`},
		{"- source", "- headers: {../up.h: ''}\n    source", "not a plain relative path"},
		{"3}\nprograms:\n  - source", "3, m: 1e1}\nprograms:\n  - options: -DA=${m / 4}\n    source", ":4: options: ${m / 4} is 2.5 in floats and 2 in integers"},
	} {
		_, err := run(t, d, strings.Replace(graph, c[0], c[1], 1), graphfile.Options{})
		if !errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %.60q: got %v, want %q", c[1], err, c[2])
		}
	}
}
