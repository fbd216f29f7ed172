package attribute

import (
	"slices"
	"testing"
)

func TestAttributesAreFoundAndClassed(t *testing.T) {
	found := In(`/* __attribute__((no)) */ __attribute((__unused__, , vec_type_hint(float4))) kernel [[acme::depth(2, 3)]] void
		__attribute__ (( intel_reqd_sub_group_size((4)), reqd_work_group_size(1, 1, 1) )) k(int a[2]) __attribute__((`)
	want := []string{
		"__attribute__((__unused__))", "__attribute__((vec_type_hint(float4)))", "[[acme::depth(2, 3)]]",
		"__attribute__((intel_reqd_sub_group_size((4))))", "__attribute__((reqd_work_group_size(1, 1, 1)))",
	}
	if !slices.Equal(found, want) {
		t.Fatalf("found %q", found)
	}
	for i, class := range []Class{Plain, Hint, Unknown, SubGroupSize, GroupSize} {
		if got := ClassOf(found[i]); got != class {
			t.Errorf("%s is of class %d, not %d", found[i], got, class)
		}
	}
}
