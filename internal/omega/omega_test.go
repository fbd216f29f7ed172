package omega

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func value(r Row, x []int64) int64 {
	sum := r[0]
	for i, c := range r[1:] {
		sum += c * x[i]
	}
	return sum
}

func TestAgainstEnumeration(t *testing.T) {
	const variables, bound, rounds = 3, 5, 20000
	random := rand.New(rand.NewPCG(1, 2))
	rows := func(n int) (list []Row) {
		for range n {
			r := Row{random.Int64N(41) - 20}
			for range variables {
				r = append(r, random.Int64N(15)-7)
			}
			list = append(list, r)
		}
		return list
	}
	counts := map[Answer]int{}
	for range rounds {
		zero, positive := rows(random.IntN(2)), rows(1+random.IntN(4))
		for v := range variables {
			for _, sign := range []int64{1, -1} {
				r := make(Row, variables+1)
				r[0], r[v+1] = bound, sign
				positive = append(positive, r)
			}
		}
		want, side := No, int64(2*bound+1)
		for i := range side * side * side {
			x := []int64{i%side - bound, i/side%side - bound, i/side/side - bound}
			if !slices.ContainsFunc(zero, func(r Row) bool { return value(r, x) != 0 }) &&
				!slices.ContainsFunc(positive, func(r Row) bool { return value(r, x) < 0 }) {
				want = Yes
				break
			}
		}
		got := Solve(zero, positive)
		counts[got]++
		if got != want && got != Maybe {
			t.Fatalf("Solve(%v, %v) = %d, want %d", zero, positive, got, want)
		}
	}
	if counts[Maybe] > rounds/100 || counts[No] < rounds/10 || counts[Yes] < rounds/10 {
		t.Errorf("answers (no, maybe, yes) are too one-sided or too often undecided: %v", counts)
	}
}

func TestOverflowIsUndecided(t *testing.T) {
	const big = 1<<40 + 1
	rows := []Row{{-1, big, big + 2}, {1 << 50, -big - 4, -big - 8}, {0, 1, 0}, {0, 0, 1}}
	if got := Solve(nil, rows); got == No {
		t.Error("x = 1, y = 0 is a solution")
	}
}
