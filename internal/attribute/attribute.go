// Package attribute says what the attributes of a kernel mean for fusing it. An attribute is held as a source
// spells it, one to a string: __attribute__((vec_type_hint(float4))), or [[clang::noinline]].
package attribute

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/csource"
)

// A Class says what must become of an attribute.
type Class int

// The classes.
const (
	// Unknown may mean anything, so it is kept, and its kernel runs as it is.
	Unknown Class = iota
	// Plain is about a C function, a type or a variable, and says nothing of a launch.
	Plain
	// Hint may steer how a driver compiles a kernel, which fused code need not follow.
	Hint
	// GroupSize is the required work-group size, which a launch's range carries.
	GroupSize
	// SubGroupSize is the required sub-group size, which generated code keeps.
	SubGroupSize
)

const subGroupSize = "intel_reqd_sub_group_size"

var members = map[Class]string{
	Plain: `aligned always_inline annotate artificial cold const convergent deprecated ext_vector_type fallthrough flatten
		gnu_inline hot leaf may_alias maybe_unused nodebug noduplicate noinline nonnull nothrow opencl_unroll_hint
		overloadable packed pure retain unused used vector_size visibility warn_unused_result`,
	Hint:         "vec_type_hint work_group_size_hint intel_vec_len_hint nosvm",
	GroupSize:    "reqd_work_group_size",
	SubGroupSize: subGroupSize,
}

var namePattern = regexp.MustCompile(`^(?:__attribute__\(\(|\[\[(?:gnu::|clang::)?)([\w:]+)`)

// Name returns an attribute's name, without the underscores that may surround it.
func Name(attribute string) string {
	if m := namePattern.FindStringSubmatch(attribute); m != nil {
		return strings.Trim(m[1], "_")
	}
	return attribute
}

// ClassOf returns the class of an attribute.
func ClassOf(attribute string) Class {
	name := Name(attribute)
	for class, names := range members {
		if slices.Contains(strings.Fields(names), name) {
			return class
		}
	}
	return Unknown
}

// Only returns the attributes that are of some classes, or nil.
func Only(attributes []string, classes ...Class) (kept []string) {
	for _, a := range attributes {
		if slices.Contains(classes, ClassOf(a)) {
			kept = append(kept, a)
		}
	}
	return kept
}

// Binding returns the attributes without which a kernel may give other results.
func Binding(attributes []string) []string { return Only(attributes, SubGroupSize, Unknown) }

// RequireSubGroups returns the attribute that demands sub-groups of a size.
func RequireSubGroups(size string) string {
	return fmt.Sprintf("__attribute__((%s(%s)))", subGroupSize, size)
}

// Cut returns the attributes of the specifier that some tokens start with, and the tokens after it.
// If they start with none, it returns them all.
func Cut(tokens []csource.Token) (attributes []string, rest []csource.Token) {
	format, start := "[[%s]]", 2
	switch {
	case len(tokens) > 2 && (tokens[0].Text == "__attribute__" || tokens[0].Text == "__attribute"):
		format, start = "__attribute__((%s))", 3
	case len(tokens) < 2 || tokens[0].Text != "[" || tokens[1].Text != "[":
		return nil, tokens
	}
	depth := 0
	for i := start; i < len(tokens); i++ {
		switch tokens[i].Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth < 0 || depth == 0 && tokens[i].Text == "," {
			if i > start {
				attributes = append(attributes, fmt.Sprintf(format, strings.TrimSpace(csource.Spell(tokens[start:i]))))
			}
			start = i + 1
		}
		if depth < 0 {
			return attributes, tokens[min(i+2, len(tokens)):]
		}
	}
	return attributes, nil
}

// In returns every attribute that a text spells out, whatever it is on.
func In(text string) (all []string) {
	for tokens := slices.Collect(csource.Tokens(text)); len(tokens) > 0; {
		found, rest := Cut(tokens)
		all, tokens = append(all, found...), tokens[max(len(tokens)-len(rest), 1):]
	}
	return all
}
