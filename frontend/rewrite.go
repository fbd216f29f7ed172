package frontend

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// llir reads the LLVM of clang 14. This file rewrites the text of any later clang to that dialect, and
// works round two gaps in llir: it panics on debug information, and loses the payload of a NaN.

var (
	metadataLine = regexp.MustCompile(`^!(\d+) = (?:distinct )?(.*)`)
	droppedLine  = regexp.MustCompile(`^(?:;|!|attributes |source_filename|target |\s*#dbg_|[^"]*@llvm\.dbg\.)`)
	targetType   = regexp.MustCompile(`target\("[^"]*"[^)]*\)`)
	quoted       = regexp.MustCompile(`"[^"]*"`)
	placeholder  = regexp.MustCompile(`"(\d+)"`)
	// Attributes and flags only promise things, so dropping them is safe.
	promise = regexp.MustCompile(` (?:#\d+|(?:noundef|writable|dead_on_unwind|nneg|disjoint|samesign|nusw|nuw|nsw|inbounds)\b|` +
		`dead_on_return\b(?:\(\d+\))?|(?:captures|range|nofpclass|inrange)\([^)]*\)|initializes\(.*?\)\))`)
	opaquePointer = regexp.MustCompile(`([\s(\[{<])ptr( addrspace\(\d+\))?([\s,)\]}>]|$)`)
	vectorIndex   = regexp.MustCompile(`(getelementptr \(?)<(\d+) x (\w+)>`)
	expression    = regexp.MustCompile(`\b(getelementptr|bitcast|addrspacecast|ptrtoint|inttoptr) \(`)
	// A float literal or a splat has the type that was last named on its line.
	literal = regexp.MustCompile(`<(\d+) x \w+>|\b(half|float|double)\b|splat \(|(?:0xH?[0-9A-F]+|-?\d\.\d+e[-+]\d+)\b`)
)

// rewrite returns the module in llir's dialect, with every metadata node emptied, and the nodes' text.
func rewrite(text string) (string, metadata) {
	var out strings.Builder
	var r rewriter
	meta := metadata{}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if m := metadataLine.FindStringSubmatch(line); m != nil {
			meta["!"+m[1]] = m[2]
			fmt.Fprintf(&out, "!%s = !{}\n", m[1])
		} else if !droppedLine.MatchString(line) {
			out.WriteString(r.line(line) + "\n")
		}
	}
	return out.String(), meta
}

type rewriter struct{ hoisted int }

func (r *rewriter) line(line string) string {
	var texts []string
	line = quoted.ReplaceAllStringFunc(line, func(s string) string {
		texts = append(texts, s)
		return fmt.Sprintf(`"%d"`, len(texts)-1)
	})
	line = promise.ReplaceAllString(targetType.ReplaceAllString(line, "ptr"), "")
	if strings.Contains(line, "ptr") {
		// Twice, since two matches may want the same comma.
		for range 2 {
			line = opaquePointer.ReplaceAllString(line, "${1}i8${2}*${3}")
		}
	}
	// llir writes to the log when an offset goes into a vector; an array has the same layout.
	line = vectorIndex.ReplaceAllStringFunc(line, func(s string) string {
		m := vectorIndex.FindStringSubmatch(s)
		return fmt.Sprintf("%s[%s x %s]", m[1], strings.Replace(m[2], "3", "4", 1), m[3])
	})
	lines := []string{line}
	if strings.HasPrefix(line, " ") {
		lines = r.hoist(line)
	}
	for i := range lines {
		lines[i] = spellLiterals(lines[i])
	}
	return placeholder.ReplaceAllStringFunc(strings.Join(lines, "\n"), func(s string) string {
		if i, _ := strconv.Atoi(s[1 : len(s)-1]); i < len(texts) {
			return texts[i]
		}
		return s
	})
}

// spellLiterals writes each float as a cast of its bits, and each splat as its lanes.
func spellLiterals(line string) string {
	var out strings.Builder
	lanes, kind := 0, ""
	for {
		m := literal.FindStringSubmatchIndex(line)
		if m == nil {
			return out.String() + line
		}
		text := line[m[0]:m[1]]
		named := m[0] > 0 && !strings.ContainsRune(" ([<{", rune(line[m[0]-1])) // the end of a longer name
		out.WriteString(line[:m[0]])
		switch rest := line[m[1]:]; {
		case named:
		case m[2] >= 0:
			lanes, _ = strconv.Atoi(line[m[2]:m[3]])
		case m[4] >= 0:
			kind = text
		case text == "splat (":
			lane := enclosed(rest)
			text = "<" + strings.Join(slices.Repeat([]string{spellLiterals(lane)}, min(lanes, 64)), ", ") + ">"
			m[1] = min(m[1]+len(lane)+1, len(line))
		default:
			text = floatBits(text, kind)
		}
		out.WriteString(text)
		line = line[m[1]:]
	}
}

func floatBits(text, kind string) string {
	var bits uint64
	if digits, ok := strings.CutPrefix(text, "0xH"); ok {
		bits, _ = strconv.ParseUint(digits, 16, 16)
		return fmt.Sprintf("bitcast (i16 %d to half)", int16(bits))
	}
	// Every other literal is written as a double, whatever its type.
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		bits, _ = strconv.ParseUint(digits, 16, 64)
	} else {
		x, _ := strconv.ParseFloat(text, 64)
		bits = math.Float64bits(x)
	}
	x := math.Float64frombits(bits)
	switch kind {
	case "half":
		return fmt.Sprintf("bitcast (i16 %d to half)", int16(float16.Fromfloat32(float32(x)).Bits()))
	case "float":
		narrow := math.Float32bits(float32(x))
		if math.IsNaN(x) {
			narrow = uint32(bits>>63<<31 | 0xff<<23 | bits<<12>>41)
		}
		return fmt.Sprintf("bitcast (i32 %d to float)", int32(narrow))
	}
	return fmt.Sprintf("bitcast (i64 %d to double)", int64(bits))
}

// enclosed returns s up to the parenthesis that closes one opened before s.
func enclosed(s string) string {
	depth := 0
	for i, c := range s {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
			if depth < 0 {
				return s[:i]
			}
		}
	}
	return s
}

// hoist makes instructions of the constant expressions in an instruction. llir checks the pointer types
// of the one and not of the other, and they no longer match once every pointer is to bytes.
func (r *rewriter) hoist(line string) (lines []string) {
	for {
		all := expression.FindAllStringSubmatchIndex(line, -1)
		if all == nil {
			return append(lines, line)
		}
		m := all[len(all)-1]
		operands := enclosed(line[m[1]:])
		r.hoisted++
		name := fmt.Sprint("%hoisted.", r.hoisted)
		lines = append(lines, fmt.Sprintf("  %s = %s %s", name, line[m[2]:m[3]], operands))
		line = line[:m[0]] + name + line[min(m[1]+len(operands)+1, len(line)):]
	}
}
