//go:build linux

package layer_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/clang"
	"github.com/fusec/fusec/internal/layer"
	"github.com/fusec/fusec/ir"
)

var scenes = []struct {
	words              string
	commands, launches int64
	codes              []string
}{
	{"chain", 3, 1, []string{"window"}},
	{"scalars", 60, 20, nil},
	{"waits", 50, 50, []string{"wait"}},
	{"loop", 600, 5, nil},
	{"errors", 3, 1, nil},
	{"events", 3, 1, nil},
	{"never_flush", 4, 1, nil},
	// Each has five windows, and pays one debt.
	{"late", 10, 6, nil},
	{"late write", 10, 6, nil},
	{"late launch", 12, 7, nil},
	{"late use", 11, 7, nil},
	{"late queue", 10, 6, nil},
	{"overtake", 2, 1, nil},
	{"overtake queue", 2, 1, nil},
	{"gate", 2, 2, []string{"user-event"}},
	{"aliases", 2, 1, nil},
	{"unsized", 3, 2, []string{"as-given"}},
	{"variables", 4, 4, []string{"as-given"}},
	{"images", 8, 4, []string{"image"}},
	{"svm", 7, 1, nil},
	{"linked", 2, 1, nil},
	{"included", 2, 1, nil},
	{"included changed", 2, 2, []string{"as-given"}},
	{"rebuilt", 4, 2, nil},
	{"forked", 5, 2, nil},
	{"at_exit", 6, 2, nil},
}

func TestScenes(t *testing.T) {
	for _, s := range scenes {
		t.Run(s.words, func(t *testing.T) {
			newRig(t).same("--sync --fuse=always", scene(t, s.words)...).expect(t, s.commands, s.launches, s.codes...)
		})
	}
}

// Intel's runtime aborts on an enqueue after its teardown, so nothing may still be held by then.
func TestExitLeavesNothingHeld(t *testing.T) {
	for _, words := range []string{"unawaited", "unawaited finish"} {
		newRig(t).same("--sync --fuse=always", scene(t, words)...).expect(t, 6, 2)
	}
}

func TestReleasedMemoryIsNotTouched(t *testing.T) {
	for words, want := range map[string]string{"chain": "leave 2 of their 4 buffers", "late": "leave 1 of their 3 buffers"} {
		_, told := newRig(t).exec("--sync", scene(t, words)...)
		if !slices.ContainsFunc(told.Remarks, func(m ir.Remark) bool { return strings.Contains(m.Message, want) }) {
			t.Errorf("%s: no window says %q: %+v", words, want, told)
		}
	}
}

func TestStrictAlsoHoldsForWhatIsNotFused(t *testing.T) {
	for _, flags := range []string{"--strict", "--strict --fuse=never"} {
		if got, _ := newRig(t).exec(flags, scene(t, "contracted")...); got != "rounded\n" {
			t.Errorf("%s: the product is %s", flags, got)
		}
	}
	for _, words := range []string{"errors", "linked", "included", "rebuilt", "variables"} {
		if told := newRig(t).same("--strict --sync", scene(t, words)...); told.count("not-strict") > 0 {
			t.Errorf("%s: %+v", words, told)
		}
	}
}

func TestNeverHoldsNothing(t *testing.T) {
	newRig(t).same("--fuse=never", scene(t, "chain")...).expect(t, 3, 3, "aside")
}

func TestAProgramsOwnBinaries(t *testing.T) {
	r := newRig(t, "FUSEC_CACHE="+t.TempDir())
	program := scene(t, "binary kept.bin")
	r.same("--sync", program...).expect(t, 3, 3, "as-given") // the run without fusec has filled the cache
	lo.Must0(os.Remove(filepath.Join(r.dir, "kept.bin")))
	r.exec("--sync", program...)
	r.same("--sync", program...).expect(t, 3, 1)
}

// calls returns a clang that notes each call in a file, and a function that counts those.
func calls(t *testing.T) (variable string, count func() int) {
	dir := t.TempDir()
	log, script := filepath.Join(dir, "calls"), filepath.Join(dir, "clang")
	lo.Must0(os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\necho $PPID >>%s\nexec %s \"$@\"\n", log, lo.Must(clang.Find())), 0o700))
	return "FUSEC_CLANG=" + script, func() int {
		data, _ := os.ReadFile(log)
		return len(lo.Uniq(strings.Fields(string(data))))
	}
}

func TestRanksCompileEachPlanOnceBetweenThem(t *testing.T) {
	variable, compilers := calls(t)
	r := newRig(t, "FUSEC_CACHE="+t.TempDir(), variable)
	program := strings.Join(scene(t, "scalars"), " ")
	_, told := r.exec("--sync", "sh", "-c", strings.Repeat(program+" & ", 3)+"wait")
	told.expect(t, 180, 60)
	if compilers() != 1 {
		t.Errorf("%d processes ran clang", compilers())
	}
}

func TestCommandsRunUnfusedUntilTheirPlanIsReady(t *testing.T) {
	r := newRig(t, "FUSEC_CACHE="+t.TempDir())
	want := r.output(scene(t, "chain")...)
	// The program ends some rounds after the layer has noted a plan.
	got, told := r.exec("", "sh", "-c", `(until grep -qs window "$FUSEC_TALLY/notes"; do sleep 0.05; done; touch ready) & exec "$@"`,
		"sh", scene(t, "")[0], "background", "ready")
	if got != want || told.count("compiling") == 0 || told.Launches >= told.Commands {
		t.Errorf("got %q, want %q; %+v", got, want, told)
	}
}

func TestWindowsThatCannotGainAreSoonNotHeld(t *testing.T) {
	newRig(t).same("", scene(t, "waits")...).expect(t, 50, 50, "skipped")
}

func TestTheProgramOutlivesItsCompiler(t *testing.T) {
	for name, script := range map[string]string{"gone": "exit 1", "killed": "head -c 8 <&3; kill -9 $$", "babbling": "yes >&3"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			lo.Must0(os.WriteFile(filepath.Join(r.dir, "compiler"), []byte("#!/bin/sh\n"+script), 0o700))
			r.same("--sync", append([]string{"env", "FUSEC_COMPILER=./compiler"}, scene(t, "scalars")...)...).expect(t, 60, 60, "compiler-lost")
		})
	}
}

func TestWithoutClang(t *testing.T) {
	newRig(t, "FUSEC_CLANG=/no/such/clang").same("--sync", scene(t, "chain")...).expect(t, 3, 3, "no-clang")
}

func TestADamagedCache(t *testing.T) {
	cache := t.TempDir()
	r := newRig(t, "FUSEC_CACHE="+cache)
	r.exec("--sync", scene(t, "chain")...)
	for _, path := range lo.Must(filepath.Glob(filepath.Join(cache, "*", "*"))) {
		data := lo.Must(os.ReadFile(path))
		lo.Must0(os.WriteFile(path, data[:len(data)/2], 0o600))
	}
	r.same("--sync", scene(t, "chain")...).expect(t, 3, 1)
}

// The layer under fusec's has the driver refuse any fused kernel: to make it, or to run it.
func TestADriverThatRejectsAFusedKernel(t *testing.T) {
	for _, when := range []string{"create", "enqueue"} {
		r := newRig(t, "OPENCL_LAYERS="+compiled(t, "testdata/refuse.c", "-shared", "-fPIC"), "FUSEC_CACHE="+t.TempDir())
		r.same("--sync", append([]string{"env", "REFUSE=" + when}, scene(t, "scalars")...)...).expect(t, 60, 60,
			lo.Ternary(when == "create", "rejected", "plan-failed"))
	}
}

func TestALateErrorIsNotLost(t *testing.T) {
	r := newRig(t, "OPENCL_LAYERS="+compiled(t, "testdata/refuse.c", "-shared", "-fPIC"), "REFUSE=all")
	said, _ := r.command(append([]string{fusec(t), "exec", "--"}, scene(t, "waits")...)...).CombinedOutput()
	if !strings.Contains(string(said), "clFinish(queue) gave -5") {
		t.Errorf("the program said %q", said)
	}
}

func TestRecordedWindowsVerify(t *testing.T) {
	r := newRig(t)
	r.same("--sync --record windows", scene(t, "scalars")...)
	files := lo.Must(filepath.Glob(filepath.Join(r.dir, "windows", "*.yaml")))
	if len(files) == 0 || len(files) > 2 { // y is new to the first window only
		t.Fatalf("recorded %v", files)
	}
	if said := r.output(fusec(t), "verify", "--json", files[0]); !strings.Contains(said, `"launches": 1`) {
		t.Errorf("verify said %s", said)
	}
}

// A loader that knows no layers finds the library among its drivers. This also loads it with no fusec exec.
func TestAsADriver(t *testing.T) {
	vendors, tally := t.TempDir(), t.TempDir()
	lo.Must0(os.CopyFS(vendors, os.DirFS("/etc/OpenCL/vendors")))
	library := lo.Must(layer.Library(t.Context(), nil))
	lo.Must0(os.WriteFile(filepath.Join(vendors, "fusec.icd"), []byte(library+"\n"), 0o600))
	want := newRig(t).output(scene(t, "late")...)
	r := newRig(t, "OCL_ICD_VENDORS="+vendors, "FUSEC_TALLY="+tally, "FUSEC_SYNC=1", "FUSEC_COMPILER="+fusec(t))
	if got := r.output(scene(t, "late")...); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	report{lo.Must(layer.ReadReport(tally))}.expect(t, 10, 6)
	r.env = r.env[:1]
	r.same("--sync", scene(t, "late")...).expect(t, 10, 6) // in both ways at once
}

var loader = flag.String("loader", "", "the folder of NVIDIA's libOpenCL.so.1, which knows no layers")

func TestUnderNVIDIAsLoader(t *testing.T) {
	if *loader == "" {
		t.Skip("make test-layer runs it")
	}
	if _, err := os.Stat(filepath.Join(*loader, "libOpenCL.so.1")); err != nil {
		t.Fatal(err)
	}
	for name, drivers := range map[string]string{"registered": "", "listed": "libpocl.so.2"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "LD_LIBRARY_PATH="+*loader, "OCL_ICD_FILENAMES="+drivers)
			r.same("--sync", scene(t, "late")...).expect(t, 10, 6)
		})
	}
}

var (
	firstSeed = flag.Int("seed", 2, "the first seed of the random programs")
	programs  = flag.Int("programs", 2, "how many random programs to run")
)

func randomProgram(t testing.TB, seed int, flags ...string) []string {
	return []string{compiled(t, "testdata/random.c", flags...), fmt.Sprint(seed), "30", "4"}
}

func TestRandomPrograms(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := newRig(t)
			told := r.same("--sync --fuse=always", randomProgram(t, seed)...)
			if told.count("window") == 0 || slices.ContainsFunc(told.Remarks, func(m ir.Remark) bool { return m.Warning }) {
				t.Errorf("%+v", told)
			}
			r.same("--fuse=always", randomProgram(t, seed)...)
		})
	}
}

func TestExamples(t *testing.T) {
	r := newRig(t)
	r.same("--sync", compiled(t, "../../examples/exec/polynomial.c")).expect(t, 7, 1)
	got, told := r.exec("--sync", python, lo.Must(filepath.Abs("../../examples/exec/distance.py")))
	if got != "5.0 5.0\n" || told.Launches > told.Commands/2 {
		t.Errorf("got %q; %+v", got, told)
	}
}

func TestRanksGiveWhatOneProcessDoes(t *testing.T) {
	if !*slow {
		t.Skip("make test-layer runs it")
	}
	r := newRig(t, "PYOPENCL_CTX=0", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_btl=self,vader")
	program := []string{python, lo.Must(filepath.Abs("../../examples/exec/ranks.py")), "200"}
	// Each rank leaves a report, and the last one stays.
	got := r.output(slices.Concat([]string{"mpirun", "--oversubscribe", "-n", "3", fusec(t), "exec", "--sync", "--report", "report.json", "--"}, program)...)
	var told report
	lo.Must0(json.Unmarshal(lo.Must(os.ReadFile(filepath.Join(r.dir, "report.json"))), &told.Report))
	if want := r.output(program...); got != want || told.Launches > told.Commands/2 {
		t.Errorf("got %q, want %q; %+v", got, want, told)
	}
}

var clients = map[string]string{
	"chain": "arrays.py", "slices": "arrays.py", "error": "arrays.py", "descent": "arrays.py",
	"blend": "images.py", "edges": "images.py", "flow": "images.py",
}

func client(name string, size int, more ...string) []string {
	return append([]string{python, lo.Must(filepath.Abs("../../bench/clients/" + clients[name])), name, fmt.Sprint(size)}, more...)
}

func TestClients(t *testing.T) {
	if !*slow {
		t.Skip("make test-layer runs it")
	}
	for name, file := range clients {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "PYOPENCL_CTX=0", "OPENCV_OPENCL_DEVICE=:CPU:", "XDG_CACHE_HOME="+built, "PYTHONDONTWRITEBYTECODE=1")
			program := client(name, lo.Ternary(file == "arrays.py", 100003, 203), "4")
			r.output(program...) // which fills the program's own cache
			want, _ := r.exec("--strict --fuse=never", program...)
			got, told := r.exec("--strict --sync", program...)
			if hash, _, _ := strings.Cut(want, ","); !strings.HasPrefix(got, hash) || told.Launches >= told.Commands {
				t.Errorf("got %s, want %s; %+v", got, want, told)
			}
		})
	}
}
