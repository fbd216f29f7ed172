package graphfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/npy"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/textfile"
)

// aliases returns anchors a0 to aN, each made of ten of the one before.
func aliases(levels int, first, format string) string {
	text := "x-a0: &a0 " + first + "\n"
	for i := range levels {
		text += fmt.Sprintf("x-a%d: &a%[1]d "+format+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	return text
}

// Memory is measured as all that is allocated, which also bounds the work, on however busy a machine.
func TestLimitsTakeLittleMemory(t *testing.T) {
	d, dir := devicetest.Open(t), t.TempDir()
	large := get(os.Create(filepath.Join(dir, "large")))(t)
	check(t, errors.Join(large.Truncate(textfile.MaxBytes+1), large.Close()))
	short := get(os.Create(filepath.Join(dir, "short.npy")))(t)
	check(t, errors.Join(npy.Write(short, number.Type{Scalar: "int", Lanes: 1}, 1e7, nil), short.Close()))
	nested := func(depth int, open, inside, end string) string {
		return strings.Repeat(open, depth) + inside + strings.Repeat(end, depth)
	}
	buffer := func(keys string) string { return "buffers: {x: {type: int, " + keys + "}}\ncommands: []" }
	for _, c := range [][2]string{
		{"", "large is larger than 64 MiB"},
		{"programs: [{file: large}]\ncommands: []", "g.yaml:2: " + large.Name() + " is larger than 64 MiB"},
		{buffer("count: 1e7, internal: true, init: short.npy"), "it ends before its 10000000 values do"},
		{buffer("count: 4, init: short.npy"), "it holds 10000000 values of int32, and the buffer holds 4 of int32"},
		{buffer("count: 1e13, internal: true, init: iota"), "x needs 40000000000000 bytes for its first contents"},
		{"commands: [{repeat: 1000001, as: i, commands: [barrier]}]", "more than 1000000 commands"},
		{"commands:\n" + strings.Repeat("- fence\n", 1_000_001), "g.yaml:1000003: there are more than 1000000 commands"},
		{"commands: [{repeat: 500001, commands: [barrier, fence]}]", "more than 1000000 commands"},
		{"commands: [" + nested(64, "{repeat: 2, commands: [", "barrier", "]}") + "]", "more than 1000000 commands"},
		{"commands: [" + nested(65, "{repeat: 1, commands: [", "barrier", "]}") + "]", "nest more than 64"},
		{buffer("count: 1, init: " + nested(65, "[", "1", "]")), "nest more than 64"},
		{buffer("count: '" + nested(65, "(", "1", ")") + "'"), "nests more than 64"},
		{"commands: " + nested(100_000, "[", "", "]"), "depth"},
		{aliases(12, "1", "[%[2]s]"), "aliases expand"},
		{aliases(7, "1", "[%[2]s]") + buffer("count: 4, init: *a7"), "init has 10000000 numbers, and needs 4"},
		{aliases(6, "{k: 1}", "{<<: [%[2]s]}") + buffer("<<: *a6"), `has no key "k"`},
	} {
		path := large.Name()
		if c[0] != "" {
			path = filepath.Join(dir, "g.yaml")
			check(t, os.WriteFile(path, []byte("version: 1\n"+c[0]), 0o600))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f, err := graphfile.Load(t.Context(), d, path, graphfile.Options{})
		if err == nil {
			err = f.Initialize(t.Context())
		}
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), c[1]) || used > 16<<20+6*uint64(len(c[0])) {
			t.Errorf("with %.60q: got %v after allocating %d bytes, want %q", c[0], err, used, c[1])
		}
	}
}

// FuzzLoad requires that a file is either loaded or refused as bad input. It runs no kernel.
func FuzzLoad(f *testing.F) {
	f.Add("commands: [{kernel: k, global: [4, 1], local: [2, 1], offset: [0, 0], args: [x + 1, {local: 8}, [1, -0.0], {load: x}], id: a}]")
	f.Add("queue: explicit\ncommands: [{fill: x, value: 1, type: short2, id: 1}, {kind: barrier, after: [1]}, {copy: x, to: x + 2, count: 2}]")
	f.Add("params: {n: 1e1, m: 'min(n / 3, 0x10)'}\ncommands: [{repeat: m, as: i, commands: [fence, {fill: x + i, value: n}]}]")
	f.Add("  y: &y {type: half3, count: 2, init: {random: [-1, 1]}, internal_ranges: [[0, 1]]}\n  z: {<<: *y, init: [1, 2, 3], scope: item}\ncommands: []")
	f.Add("commands: [{kernel: k, global: 1, args: [null, {local: 1}, {bytes: '0000803f 00000000'}, 1]}]")
	d, path := devicetest.Open(f), filepath.Join(f.TempDir(), "g.yaml")
	const (
		program = "programs: [{source: 'kernel void k(global int *x, local int *l, float2 v, int s) {}'}]\n"
		start   = "buffers:\n  x: {type: int, count: 4}\n"
	)
	f.Fuzz(func(t *testing.T, text string) {
		text = start + text
		if strings.Contains(text, "kernel") { // building takes most of the time
			text = program + text
		}
		check(t, os.WriteFile(path, []byte("version: 1\n"+text), 0o600))
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		file, err := graphfile.Load(ctx, d, path, graphfile.Options{})
		if err == nil {
			for _, b := range file.Buffers {
				defer b.Memory.Free()
			}
			check(t, file.Graph.IR().Verify())
			if !slices.ContainsFunc(file.Buffers, func(b *graphfile.Buffer) bool { return b.Count > 1000 }) {
				err = file.Initialize(ctx)
			}
		}
		if err != nil && ctx.Err() == nil && (!errors.Is(err, fusec.ErrInvalid) || !strings.Contains(err.Error(), "g.yaml")) {
			t.Errorf("the fault is not put down to the file: %v", err)
		}
	})
}
