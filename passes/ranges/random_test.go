package ranges_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/passes"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first random script")
	seeds     = flag.Uint64("scripts", 8, "how many random scripts to run")
)

// A step reads A and B, and writes all of C, which have N elements each. S and T have one for each row, and P 64.
// A step that starts with ! needs C to differ from the others, and one with + writes only a part of it.
var (
	lineSteps = []string{
		"add up(N) 256 A B C N", "mul up(N) 64 A B C N", "twice N - A C", "!reverse N - A C", "!next up(N) 256 A C N", "!copy N C A", "fill N C",
		"strided 512 256 A C N", "strided up(N) 256 A C N", "!gather up(N) 256 A C N", "+axpby up(N) 256 0.5 A 0.25 C N",
		"+add up(N) 256 A B C N/2", "+fill N/3+1 C", "+!next up(N/2+1) 256 A C (N+1)/2",
		"partial_dot 1024 256 A B P local N\npartial_dot 256 256 P P norm local 4\nscale_by_first up(N) 256 A norm C N",
		"partial_dot min(up(N)/256,64)*256 256 A B P local N\npartial_dot 256 256 P P norm local min(up(N)/256,64)\nscale_by_first up(N) 256 B norm C N",
	}
	gridSteps = []string{
		"add up(N) 256 A B C N", "twice N - A C", "!copy N C A", "fill N C", "!add_bias up(N) 256 A w C N cols", "!blur up(cols);rows 256;1 A C cols rows",
		"!transpose cols;rows - A C cols rows", "!blur (cols+15)/16*16;(rows+3)/4*4 16;4 A C cols rows", "+!blur up(cols);rows 256;1 A C cols rows-1",
		"row_max rows*256 256 A S cols\nshifted_exp up(cols);rows 256;1 A S C cols",
		"row_inverse_rms rows*256 256 A S cols 0.5\nscale_rows_and_columns up(cols);rows 256;1 B S w C cols",
		"row_sum rows*256 256 A S cols\ntwice rows - S T\nscale_rows_and_columns cols;rows - B T w C cols",
		"matvec up(rows) 256 A w T rows cols\nscale_rows_and_columns up(cols);rows 256;1 B T w C cols",
	}
)

func randomScript(random *rand.Rand) script {
	s, steps, count := script{sizes: "n", buffers: "x y z t=n u=n P=64 norm=1"}, lineSteps, "n"
	if random.IntN(2) == 0 {
		s, steps, count = script{sizes: "rows cols", buffers: "x y z w t=rows*cols u=rows*cols S=rows T=rows"}, gridSteps, "(rows*cols)"
	}
	written, all := []string{"x", "y", "z"}, []string{"x", "y", "z", "t", "u", "t", "u"}
	for left := 2 + random.IntN(4); left > 0; {
		step, a, b, c := steps[random.IntN(len(steps))], written[len(written)-1], written[random.IntN(len(written))], all[random.IntN(len(all))]
		if left == 1 {
			c = all[random.IntN(3)]
		}
		if strings.Contains(step, "!") && (c == a || c == b) || step[0] == '+' && !slices.Contains(written, c) {
			continue
		}
		s.commands += strings.NewReplacer("A", a, "B", b, "C", c, "N", count).Replace(strings.TrimLeft(step, "+!")) + "\n"
		written, left = append(written, c), left-1
	}
	return s
}

// randomSizes favours the ends of groups and of classes.
func randomSizes(random *rand.Rand, count int, elements int64) []int64 {
	values := make([]int64, count)
	for i := range slices.Backward(values) {
		values[i] = 1 + random.Int64N(max(elements>>random.IntN(10), 1))
		if random.IntN(2) == 0 {
			values[i] = min(max(1<<random.IntN(15)+random.Int64N(3)-1, 1), elements)
		}
		elements = min(elements/values[i], 300)
	}
	return values
}

func TestRandomScripts(t *testing.T) {
	skipIfShort(t)
	const room = 1 << 15
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := randomScript(random)
			t.Log("\n" + s.commands)
			b := newBench(t, s, random.IntN(2) == 0, room)
			b.mode = []passes.Mode{passes.Auto, passes.Always}[random.IntN(2)]
			for range 5 {
				values := randomSizes(random, len(strings.Fields(s.sizes)), room)
				p, err := b.plan(values...)
				switch {
				case errors.Is(err, sizes.ErrNoRange):
					t.Log(values, err)
				case err != nil:
					t.Fatal(values, err)
				default:
					b.compare(p, values)
				}
			}
		})
	}
}
