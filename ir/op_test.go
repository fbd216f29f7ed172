package ir

import (
	"fmt"
	"testing"
)

// A trait that contradicts another would let a pass drop or move what it must not.
func TestTheTableOfOperationsIsConsistent(t *testing.T) {
	named := map[string]Op{}
	for op := range opCount {
		if other, taken := named[op.String()]; taken || !op.valid() {
			t.Errorf("operation %d has no row, or the name of operation %d", op, other)
		}
		named[op.String()] = op
		for rule, holds := range map[string]bool{
			"a pure operation has no effect, and no access": !op.Pure() || !op.has(effect|access|control),
			"an effect or an access takes a guard":          !op.has(effect|access) || op.Guarded(),
			"an impure operation says why it is":            op.Pure() || op.has(effect|access|control),
			"only a division is pure and may fail":          op.IsDivision() == (op.Pure() && op.Guarded()),
			"a leaf is pure and has no operands":            op.IsLeaf() == (op.Pure() && ops[op].args == 0),
			"arithmetic is on integers":                     !op.IsArithmetic() || op.IsInteger(),
			"shifts and divisions are arithmetic":           !op.has(shift|division) || op.IsArithmetic(),
			"what commutes has two integer operands":        !op.Commutative() || op.IsInteger() && ops[op].args == 2,
		} {
			if !holds {
				t.Errorf("%s breaks the rule that %s", op, rule)
			}
		}
	}
	if op := opCount; op.valid() || op.Pure() || op.Guarded() || op.IsID() {
		t.Errorf("%s is no operation, and has traits", op)
	}
}

func TestTheTableOfKindsIsConsistent(t *testing.T) {
	for i := range kinds {
		k := Kind(i)
		if k.String() == "" || k.Blocks() && !k.External() || k.External() && !k.Separates() || k.Works() && k.Separates() {
			t.Errorf("kind %d is %+v", i, k.info())
		}
	}
	if k := Kind(len(kinds)); k.Works() || k.Separates() || k.String() != fmt.Sprintf("invalid(%d)", len(kinds)) {
		t.Errorf("%s is no kind, and has traits", k)
	}
}
