package graphfile

import (
	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/sizes"
)

// transfer returns the command of a fill or a copy.
func (l *loader) transfer(kind string, m mapping) fusec.Command {
	b, at := l.pointer(m.values[kind])
	element, typed := b.element, m.values["type"] != nil
	if typed {
		element = l.element(m.values["type"])
	}
	size := int(element.Size())
	count, formula := at.Len()/size, (*sizes.Expr)(nil)
	if n := m.values["count"]; !isNull(n) {
		count, formula = l.sizedCount(n, "count")
	} else if b.formula != nil {
		bytes := sizes.Apply(sizes.Mul, b.formula, sizes.Int(b.element.Size())).Plus(int64(at.Len() - b.Memory.Len()))
		formula = lo.Ternary(!typed && at.Len() == b.Memory.Len(), b.formula, sizes.Apply(sizes.Div, bytes, sizes.Int(int64(size))))
	}
	sized := extent{count: count}
	if formula != nil {
		sized.size = new(l.size(formula))
	}
	if kind == "fill" {
		value := l.pattern(element, l.need(m, "value", "a fill"), "value", element.Lanes)
		return transfers[size].fill(at, restride(value, len(value), size), sized)
	}
	target, to := l.pointer(l.need(m, "to", "a copy"))
	if target.element.Scalar != b.element.Scalar && !typed {
		l.fail(m.at, "%s holds %s and %s holds %s; a copy converts nothing", b.Name, b.Type, target.Name, target.Type)
	}
	return transfers[size].copy(to, at, sized)
}

// An extent is a count of elements, which follows a size if it has one.
type extent struct {
	count int
	size  *fusec.Size
}

// A transfer makes fills and copies of elements of one size.
type transfer interface {
	fill(to fusec.Ptr[byte], value []byte, n extent) fusec.Command
	copy(to, from fusec.Ptr[byte], n extent) fusec.Command
}

type elements[T [1]byte | [2]byte | [4]byte | [8]byte | [16]byte | [32]byte | [64]byte | [128]byte] struct{}

func (elements[T]) fill(to fusec.Ptr[byte], value []byte, n extent) fusec.Command {
	if n.size != nil {
		return fusec.FillSized(fusec.Cast[T](to), T(value), *n.size)
	}
	return fusec.Fill(fusec.Cast[T](to), T(value), n.count)
}

func (elements[T]) copy(to, from fusec.Ptr[byte], n extent) fusec.Command {
	if n.size != nil {
		return fusec.CopySized(fusec.Cast[T](to), fusec.Cast[T](from), *n.size)
	}
	return fusec.Copy(fusec.Cast[T](to), fusec.Cast[T](from), n.count)
}

var transfers = map[int]transfer{
	1: elements[[1]byte]{}, 2: elements[[2]byte]{}, 4: elements[[4]byte]{}, 8: elements[[8]byte]{},
	16: elements[[16]byte]{}, 32: elements[[32]byte]{}, 64: elements[[64]byte]{}, 128: elements[[128]byte]{},
}
