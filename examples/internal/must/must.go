// Package must keeps the examples short: each of its functions ends the program on a failure.
package must

import (
	"context"
	"log"
	"slices"

	"github.com/fusec/fusec"
)

// Do ends the program if err is not nil.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get is Do for a call that also has a result.
func Get[T any](v T, err error) T {
	Do(err)
	return v
}

// Hold ends the program unless device memory holds the values.
func Hold[T comparable](p fusec.Ptr[T], want ...T) {
	got := make([]T, len(want))
	Do(p.Read(context.Background(), got))
	if !slices.Equal(got, want) {
		log.Fatalf("got %v, want %v", got, want)
	}
}

// Launch ends the program unless an executable has that many launches.
func Launch(x *fusec.Executable, count int) {
	if r := x.Report(); r.Launches != count {
		log.Fatalf("want %d launches; got %+v", count, r)
	}
}
