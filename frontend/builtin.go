package frontend

import (
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/fusec/fusec/ir"
)

// Built-ins that index arithmetic uses, or that touch memory, become operations that the passes understand.
// The rest stay calls, on the same types as in the source: their results are the device's.

var (
	workItemFunctions = map[string]ir.Op{
		"get_global_id": ir.OpGlobalID, "get_local_id": ir.OpLocalID, "get_group_id": ir.OpGroupID,
		"get_global_size": ir.OpGlobalSize, "get_local_size": ir.OpLocalSize, "get_enqueued_local_size": ir.OpLocalSize,
		"get_num_groups": ir.OpNumGroups, "get_global_offset": ir.OpGlobalOffset,
	}
	pureFunction = oneOf(`convert_\w+ (half|native)_(cos|divide|exp|exp2|exp10|log|log2|log10|powr|recip|rsqrt|sin|sqrt|tan)
		a?(cos|sin|tan)(h|pi)? atan2(pi)? cbrt ceil copysign erfc? exp(2|10|m1)? fabs fdim floor fma fmax fmin fmod fract frexp
		hypot ilogb ldexp lgamma(_r)? log(2|10|1p|b)? mad maxmag minmag modf nan nextafter pow[nr]? remainder remquo rint rootn
		round r?sqrt sincos tgamma trunc
		abs abs_diff (add|sub|mad)_sat r?hadd clamp clz ctz (mad|mul)_hi max min rotate upsample popcount (mad|mul)24
		degrees mix radians step smoothstep sign cross dot (fast_)?(distance|length|normalize)
		is(equal|notequal|greater|greaterequal|less|lessequal|lessgreater|finite|inf|nan|normal|ordered|unordered)
		signbit any all bitselect shuffle2?`)
	atomicFunction = oneOf(`atom(ic)?_(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor)
		atomic_(load|store|exchange|fetch_(add|sub|or|xor|and|min|max))(_explicit)?`)
	collectiveFunction = oneOf(`(work|sub)_group_(all|any|broadcast|(reduce|scan_(in|ex)clusive)_(add|min|max))
		sub_group_(barrier|shuffle(_xor|_up|_down)?) get_(max_)?sub_group_size get_(enqueued_)?num_sub_groups get_sub_group_(local_)?id`)
	vectorAccess  = regexp.MustCompile(`^v(load|store)(a?)(_half)?(\d*)(_rt[eznp])?$`)
	intConversion = regexp.MustCompile(`^convert_u?(char|short|int|long)\d*(_rt[eznp])?$`)
)

func oneOf(patterns string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(patterns), "|") + `)$`)
}

func (f *frame) builtin(b builtin) []*ir.Value {
	if op, ok := workItemFunctions[b.name]; ok {
		return []*ir.Value{f.workItem(op, f.one(b.args[0]))}
	}
	switch b.name {
	case "get_work_dim":
		return []*ir.Value{f.Resize(ir.I32, f.ID(ir.OpWorkDim, 0), false)}
	case "get_local_linear_id":
		return []*ir.Value{f.linearID(ir.OpLocalID, ir.OpLocalSize)}
	case "get_global_linear_id":
		return []*ir.Value{f.linearID(ir.OpGlobalID, ir.OpGlobalSize)}
	case "barrier", "work_group_barrier":
		if len(b.args) > 1 && f.one(b.args[1]) != f.Const(ir.I32, 1) {
			refuse("it has a barrier whose scope is not the work-group")
		}
		f.barrier(fences(b.args[0]), f.guard)
		return nil
	case "mem_fence", "read_mem_fence", "write_mem_fence":
		return f.results(ir.Value{Op: ir.OpFence, Int: fences(b.args[0]), Guard: f.guard})
	case "async_work_group_copy", "async_work_group_strided_copy":
		return f.groupCopy(b)
	case "wait_group_events":
		f.barrier(ir.FenceLocal|ir.FenceGlobal, f.guard)
		return nil
	case "prefetch":
		return nil
	case "select":
		return f.choose(b)
	}
	if x := f.olderAtomic(b); x != nil {
		return x
	}
	switch {
	case vectorAccess.MatchString(b.name):
		return f.vectorAccess(b, vectorAccess.FindStringSubmatch(b.name))
	case atomicFunction.MatchString(b.name) && b.pointers() == 1:
		v := f.spell(ir.OpAtomic, b)
		whole := f.access(ir.OpAtomic, v.Type, f.target(b, 0), 0, v.Args...)
		whole.Name = v.Name
		return f.results(whole)
	case collectiveFunction.MatchString(b.name):
		return f.results(f.spell(ir.OpCollective, b))
	case !pureFunction.MatchString(b.name) || len(b.params) == 0:
		refuse("it calls %s", b.name)
	case b.params[0].typ().Elem().IsInt():
		if x := f.integerFunction(b); x != nil {
			return x
		}
	}
	return f.pure(b)
}

func (f *frame) workItem(op ir.Op, dim *ir.Value) *ir.Value {
	x := f.Index(0)
	if op == ir.OpGlobalSize || op == ir.OpLocalSize || op == ir.OpNumGroups {
		x = f.Index(1)
	}
	for d := range 3 {
		x = f.Select(f.Is(dim, int64(d)), f.ID(op, d), x)
	}
	return x
}

func (f *frame) linearID(id, size ir.Op) *ir.Value {
	x := f.Index(0)
	for d := 2; d >= 0; d-- {
		x = f.Binary(ir.OpAdd, f.Binary(ir.OpMul, x, f.ID(size, d)), f.ID(id, d))
		if id == ir.OpGlobalID {
			x = f.Binary(ir.OpSub, x, f.ID(ir.OpGlobalOffset, d))
		}
	}
	return x
}

// pure translates a call that stays one. A second result, given through a pointer, is stored there.
func (f *frame) pure(b builtin) []*ir.Value {
	v := f.spell(ir.OpCall, b)
	if last := len(b.params) - 1; b.params[last].pointer {
		second := v
		second.Type, second.Int = b.params[last].typ(), 1
		f.store(f.target(b, last), row(second.Type.Elem(), second.Type.Lanes()), f.results(second))
	}
	return f.results(v)
}

func (f *frame) integerFunction(b builtin) []*ir.Value {
	least, most, signed := ir.OpMinS, ir.OpMaxS, !b.params[0].unsigned()
	if !signed {
		least, most = ir.OpMinU, ir.OpMaxU
	}
	var op func(l int, x *ir.Value) *ir.Value
	arg := func(i, l int) *ir.Value { return lane(f.operand(b.args[i]), l) }
	switch {
	case b.name == "min":
		op = func(l int, x *ir.Value) *ir.Value { return f.Binary(least, x, arg(1, l)) }
	case b.name == "max":
		op = func(l int, x *ir.Value) *ir.Value { return f.Binary(most, x, arg(1, l)) }
	case b.name == "clamp":
		op = func(l int, x *ir.Value) *ir.Value { return f.Binary(least, f.Binary(most, x, arg(1, l)), arg(2, l)) }
	case b.name == "abs" && signed:
		op = func(_ int, x *ir.Value) *ir.Value { return f.Binary(most, x, f.Binary(ir.OpSub, f.Zero(x.Type), x)) }
	case b.name == "abs", intConversion.MatchString(b.name):
		op = func(_ int, x *ir.Value) *ir.Value { return f.Resize(b.result.Elem(), x, signed) }
	default:
		return nil
	}
	return each(f.operand(b.args[0]), op)
}

// choose translates select, which tests a scalar for zero, and a lane for its top bit.
func (f *frame) choose(b builtin) []*ir.Value {
	x, y := f.operand(b.args[0]), f.operand(b.args[1])
	return each(f.operand(b.args[2]), func(l int, c *ir.Value) *ir.Value {
		if len(x) == 1 {
			return f.Select(f.Is(c, 0), x[l], y[l])
		}
		return f.Select(f.Op(ir.OpLtS, ir.Bool, c, f.Zero(c.Type)), y[l], x[l])
	})
}

// vectorAccess translates vloadn, vstoren, and their forms for half.
func (f *frame) vectorAccess(b builtin, name []string) []*ir.Value {
	loads, aligned, half, rounding := name[1] == "load", name[2] != "", name[3] != "", name[5]
	count, _ := strconv.Atoi(name[4])
	count = max(count, 1)
	last := len(b.args) - 1
	t, stride := b.params[last].typ(), int64(count)
	if half {
		t = ir.I16
	}
	if aligned && count == 3 {
		stride = 4
	}
	p := f.advance(f.target(b, last), f.one(b.args[last-1]), stride*t.Size())
	convert := func(function string, to ir.Type, x []*ir.Value) []*ir.Value {
		if !half {
			return x
		}
		return each(x, func(_ int, v *ir.Value) *ir.Value {
			return f.Emit(ir.Value{Op: ir.OpCall, Type: to, Name: function + "(" + v.Type.C() + ")", Args: []*ir.Value{v}})
		})
	}
	if loads {
		return convert("vload_half", ir.F32, f.load(p, row(t, count)))
	}
	f.store(p, row(t, count), convert("vstore_half"+rounding, ir.I16, f.operand(b.args[0])))
	return nil
}

// groupCopy has the work-items share out an asynchronous copy and do it at once; waiting for it is a barrier.
// A barrier comes first too, since a driver may have one work-item do the whole copy.
func (f *frame) groupCopy(b builtin) []*ir.Value {
	t := b.params[0].typ()
	size := t.Elem().Size() << bits.Len(uint(t.Lanes()-1))
	to, from := f.target(b, 0), f.target(b, 1)
	toStride, fromStride := f.Index(1), f.Index(1)
	if len(b.args) == 5 && to.space == ir.Local {
		fromStride = f.one(b.args[3])
	} else if len(b.args) == 5 {
		toStride = f.one(b.args[3])
	}
	items := f.Binary(ir.OpMul, f.ID(ir.OpLocalSize, 0), f.Binary(ir.OpMul, f.ID(ir.OpLocalSize, 1), f.ID(ir.OpLocalSize, 2)))
	lanes := row(t.Elem(), int(size/t.Elem().Size()))
	f.barrier(ir.FenceLocal|ir.FenceGlobal, f.guard)
	f.repeat(f.linearID(ir.OpLocalID, ir.OpLocalSize), items, f.one(b.args[2]), func(i *ir.Value) {
		x := f.load(f.advance(from, f.Binary(ir.OpMul, i, fromStride), size), lanes)
		f.store(f.advance(to, f.Binary(ir.OpMul, i, toStride), size), lanes, x)
	})
	return []*ir.Value{f.Index(0)}
}
