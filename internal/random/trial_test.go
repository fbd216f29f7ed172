package random

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/devicetest"
)

// Not every driver has every __builtin_ function, and some end the process over one. So the patterns are tried in
// a child process: all at once, and then by halves until those that fail are found.

var tried = flag.String("try", "", "the patterns that TestDriverTakesPatterns tries, with commas between them")

// usable returns the names of the patterns that the default device can run.
var usable = sync.OnceValue(func() map[string]bool {
	names := lo.Map(patterns, func(p pattern, _ int) string { return p.name })
	return lo.SliceToMap(taken(names), func(name string) (string, bool) { return name, true })
})

func taken(names []string) []string {
	err := exec.Command(os.Args[0], "-test.run=^TestDriverTakesPatterns$", "-test.timeout=2m", "-try="+strings.Join(names, ",")).Run()
	switch half := len(names) / 2; {
	case err == nil:
		return names
	case half == 0:
		return nil
	default:
		return slices.Concat(taken(names[:half]), taken(names[half:]))
	}
}

// TestDriverTakesPatterns runs every use of some patterns from its source. By itself it tries those that every driver must take.
func TestDriverTakesPatterns(t *testing.T) {
	chosen := lo.Filter(patterns, func(p pattern, _ int) bool {
		if *tried == "" {
			return p.options != "" || p.headers != nil
		}
		return slices.Contains(strings.Split(*tried, ","), p.name)
	})
	uses := lo.FlatMap(chosen, func(p pattern, _ int) []string { return p.uses })
	text := fmt.Sprintf("kernel void trial(global float *out, float alpha) { int i = get_global_id(0); float x = out[0], y = out[1]; %s out[i + 2] = x; }",
		strings.Join(uses, " y += x;\n"))
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	d := devicetest.Open(t)
	program, err := d.Build(t.Context(), sourceWith(chosen, text))
	must(err)
	if reason := program.Kernels()[0].IR().Opaque; strings.Contains(reason, "the driver may take for the built-in") {
		t.Fatal(reason)
	}
	out, err := fusec.Alloc[float32](d, 4)
	must(err)
	must(out.Write(t.Context(), []float32{1, 2, 0, 0}))
	q, err := d.NewQueue()
	must(err)
	_, err = q.Enqueue(fusec.Launch(program.Kernels()[0], fusec.Items(2), out, 0.5))
	must(err)
	must(q.Wait(t.Context()))
}
