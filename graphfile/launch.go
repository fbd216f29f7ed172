package graphfile

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

func (l *loader) launch(m mapping) fusec.Command {
	name := m.values["kernel"]
	kernel := theOne(l, l.kernels, name, "kernel")
	counts := func(n *yaml.Node, what string) (list []int) {
		for _, item := range oneOrMore(n) {
			list = append(list, l.count(item, what))
		}
		return list
	}
	var r fusec.Range
	var formulas []*sizes.Expr
	for _, item := range oneOrMore(l.need(m, "global", "a kernel command")) {
		first, formula := l.sizedCount(item, "global")
		r.Global, formulas = append(r.Global, first), append(formulas, formula)
	}
	r.Local, r.Offset = counts(m.values["local"], "local"), counts(m.values["offset"], "offset")
	given, params := l.list(m.values["args"], "args"), kernel.Params()
	args := make([]any, len(given))
	for i := 0; len(given) == len(params) && i < len(given); i++ { // the library reports a wrong count
		args[i] = l.argument(given[i], params[i], fmt.Sprintf("argument %d (%s) of %s", i, params[i].Name, name.Value))
	}
	if lo.CoalesceOrEmpty(formulas...) == nil {
		return fusec.Launch(kernel, r, args...)
	}
	sized := lo.Map(formulas, func(f *sizes.Expr, d int) fusec.Size { return l.size(cmp.Or(f, sizes.Int(int64(r.Global[d])))) })
	return fusec.LaunchSized(kernel, fusec.SizedRange{Global: sized, Local: r.Local, Offset: r.Offset}, args...)
}

var handleType = regexp.MustCompile(`^(?:image[123]d\w*|sampler)_t$`)

func isHandle(p fusec.Param) bool { return handleType.MatchString(p.Type) }

func (l *loader) argument(n *yaml.Node, p fusec.Param, what string) any {
	switch {
	case isHandle(p):
		l.fail(n, "%s has the type %s, which only the Go API can pass", what, p.Type)
	case isNull(n):
		return nil
	case n.Kind == yaml.MappingNode:
		return l.special(l.mapping(n, what, keys["argument"]...), p, what)
	case p.Space == ir.Local:
		l.fail(n, "%s is a local pointer, so it needs {local: bytes}", what)
	case p.Space != ir.Private:
		return l.typedPointer(n, p, what)
	}
	if n.Kind == yaml.ScalarNode && len(p.Fields) == 1 && len(l.sizeNames) > 0 && l.isNumber(n.Value) {
		if _, formula := l.follow(n, n.Value, what, readingFor(number.Type{Scalar: p.Fields[0].Scalar})); formula != nil {
			return l.size(formula)
		}
	}
	return l.value(n, p, what)
}

func (l *loader) special(m mapping, p fusec.Param, what string) any {
	if len(m.keys) != 1 {
		l.fail(m.at, "%s needs one of the keys %s", what, strings.Join(keys["argument"], ", "))
	}
	n := m.values[m.keys[0].Value]
	switch m.keys[0].Value {
	case "local":
		return fusec.Local(l.count(n, "local"))
	case "load":
		return fusec.Load(l.typedPointer(n, p, what))
	}
	data, err := hex.DecodeString(strings.Join(strings.Fields(l.text(n, "bytes")), ""))
	if err != nil {
		l.fail(n, "%s: bytes takes two hexadecimal digits for each", what)
	}
	return fusec.Raw(data)
}

// value reads the numbers of a scalar, vector or struct.
func (l *loader) value(n *yaml.Node, p fusec.Param, what string) (values []any) {
	if _, isParam := l.names[asFloat][n.Value]; l.buffers[n.Value] != nil && !isParam {
		l.fail(n, "%s is a value of type %s, and %s is a buffer; {load: %[3]s} reads its first element", what, p.Type, n.Value)
	}
	switch given := l.leaves(n, 0); {
	case p.Fields == nil && p.Size > 0:
		l.fail(n, "%s: the layout of %s is not known without clang; give its %d bytes as {bytes: HEX}", what, p.Type, p.Size)
	case given > len(p.Fields)+1: // a vector of three may be given four
		l.fail(n, "%s needs %d numbers, and has %d", what, len(p.Fields), given)
	}
	as := func(i int) reading {
		if i >= len(p.Fields) {
			return asFloat
		}
		return readingFor(number.Type{Scalar: p.Fields[i].Scalar})
	}
	for i, v := range l.numbers(nil, n, what, as) {
		switch {
		case v.Int != nil && v.Int.IsInt64():
			values = append(values, v.Int.Int64())
		case v.Int != nil && v.Int.IsUint64():
			values = append(values, v.Int.Uint64())
		case v.Int != nil && as(i) == asInteger:
			l.fail(n, "%s: %v does not fit in the type %s", what, v, p.Fields[i].Scalar)
		default:
			values = append(values, v.Float64())
		}
	}
	return values
}

// alike reports whether a kernel that takes memory of one type as the other sees the same kind of number.
func alike(t, u number.Type) bool { return t.LaneSize() == u.LaneSize() && t.IsFloat() == u.IsFloat() }

// typedPointer is pointer, with a warning if the kernel takes the buffer's numbers for others.
func (l *loader) typedPointer(n *yaml.Node, p fusec.Param, what string) fusec.Ptr[byte] {
	b, at := l.pointer(n)
	t, known := number.TypeNamed(p.Type)
	if known && !alike(t, b.element) && t.LaneSize() > 1 && b.element.LaneSize() > 1 && !l.warned[n] {
		l.warned[n] = true
		why := remark.Reinterpreted.With(&ir.Buffer{Name: b.Name}, ir.Pos{File: l.path, Line: n.Line}, what, p.Type, b.Type)
		l.Warnings = append(l.Warnings, why.About())
	}
	return at
}
