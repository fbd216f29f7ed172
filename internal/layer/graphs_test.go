//go:build linux

package layer_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
)

var memoryKinds = flag.String("memory", "buffer,svm", "the kinds of memory that the device has, of buffer, svm and usm")

func graphScene(t testing.TB, words string, flags ...string) []string {
	return append([]string{compiled(t, "testdata/graphs.c", flags...)}, strings.Fields(words)...)
}

// In a scene's words, KIND is each kind of memory.
var graphScenes = []struct {
	words              string
	commands, launches int64
	// spared is how many buffers some plan leaves untouched, and none leaves more.
	spared int
	codes  []string
}{
	{"updates KIND", 16, 4, 0, nil},
	{"marked KIND", 2, 1, 1, []string{"read-internal"}},
	{"scoped KIND", 6, 3, 1, nil},
	{"divided KIND", 4, 2, 1, []string{"shared-mark"}}, // the plan that spares it is made before there is a second graph
	{"interrupted buffer", 5, 3, 0, nil},
	{"followed svm", 3, 2, 0, []string{"as-given"}},
	{"bad_mark svm", 2, 1, 0, []string{"bad-mark"}},
	// The plan takes the whole array through scratch memory; but not if another queue may be writing its ends.
	{"in_place KIND", 20, 4, 1, nil},
	{"in_place KIND 1", 20, 4, 0, nil},
}

func eachKind(words string) []string {
	return lo.Uniq(lo.Map(strings.Split(*memoryKinds, ","), func(kind string, _ int) string { return strings.ReplaceAll(words, "KIND", kind) }))
}

func (r report) spared() int {
	return lo.Max(lo.Map(r.Remarks, func(m ir.Remark, _ int) (count int) {
		_, rest, _ := strings.Cut(m.Message, "and leave ")
		_, _ = fmt.Sscan(rest, &count) // other remarks count as none
		return count
	}))
}

// Without --sync, only finalizing waits for the compiler.
func TestCommandBuffers(t *testing.T) {
	for _, s := range graphScenes {
		for _, words := range eachKind(s.words) {
			t.Run(words, func(t *testing.T) {
				_, told := newRig(t).exec("--fuse=always", graphScene(t, words)...)
				told.expect(t, s.commands, s.launches, s.codes...)
				if told.spared() != s.spared {
					t.Errorf("want %d buffers untouched: %+v", s.spared, told)
				}
			})
		}
	}
}

func TestRandomCommandBuffers(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		kinds := eachKind(fmt.Sprint("random_graphs KIND ", seed))
		words := kinds[seed%len(kinds)]
		if _, told := newRig(t).exec("--fuse=always", graphScene(t, words)...); told.count("window") == 0 {
			t.Errorf("%s: nothing is fused: %+v", words, told)
		}
	}
}

func TestADriverKeepsItsRevisionOfCommandBuffers(t *testing.T) {
	r, program := newRig(t), graphScene(t, "show_revision buffer")
	own := r.output(program...)
	for which, want := range map[string]string{"auto": lo.Ternary(own == "0\n", "9008\n", own), "latest": "9008\n", "driver": own} {
		if got, _ := r.exec("--command-buffers="+which, program...); got != want {
			t.Errorf("%s: the revision is %q, want %q", which, got, want)
		}
	}
	_, told := r.exec("--command-buffers=latest", graphScene(t, "updates buffer")...)
	told.expect(t, 16, 4)
}

func TestModules(t *testing.T) {
	module := lo.Must(devicetest.SPIRV(t, newRig(t).output(graphScene(t, "")...)))
	with := func(module []byte) *rig {
		path := filepath.Join(t.TempDir(), "module.spv")
		lo.Must0(os.WriteFile(path, module, 0o600))
		return newRig(t, "MODULE="+path)
	}
	r := with(module)
	for _, flags := range []string{"", "--strict"} {
		_, told := r.exec(flags, graphScene(t, "updates buffer")...)
		told.expect(t, 16, 4)
	}
	// Neither the pointers, nor the padding, nor a number that changes gives each round a plan of its own.
	r = with(lo.Must(devicetest.SPIRV(t, devicetest.Lambdas, "-xir", "-O0")))
	for _, words := range lo.Without(eachKind("lambdas KIND 5"), "lambdas buffer 5") {
		_, told := r.exec("--sync --record windows", graphScene(t, words)...)
		told.expect(t, 24, 12)
	}
	for _, path := range lo.Must(filepath.Glob(filepath.Join(r.dir, "windows", "*.yaml"))) {
		r.output(fusec(t), "verify", path)
	}
	if devicetest.Open(t).Info().SPIRV {
		return // a damaged module is then the driver's to refuse
	}
	if got, _ := with(module[:len(module)-64]).exec("", graphScene(t, "updates buffer")...); !strings.HasPrefix(got, "-11 fusec: it is not a valid SPIR-V") {
		t.Errorf("a module that is cut off gives %q", got)
	}
}
