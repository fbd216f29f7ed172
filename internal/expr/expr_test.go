package expr

import (
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/number"
)

var names = Names{"n": number.Int(7), "größe": {Float: 0.5}}

func TestEval(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 2 * 3": "7", "(1 + 2) * 3": "9", "10 - 4 - 3": "3", "-n / 2": "-3", "-n % 2": "-1", "n / 2.0": "3.5",
		"-0.0": "-0", "010": "10", "0x1_f": "31", "1e3": "1000", ".5f * größe": "0.25", "- -n": "7", "-inf": "-Inf",
		"18446744073709551615": "18446744073709551615", "pow(2, 64) - 1": "18446744073709551615", "pow(2, -1)": "0.5",
		"Infinity": "+Inf", "256u": "256", "1UL + 0xFFull": "256", "0b101 + 0o17": "20", "0x1.8p-1f": "0.75", "1.F": "1", "1E+3": "1000", "0xe+1": "15",
		"min(n, 3, 5)": "3", "max(n, 7.5)": "7.5",
	} {
		if got, err := Eval(text, names); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "missing", "1 +": "missing", "(1": ") is missing", "1 2": "not expected", "1,5": "not expected", "1 % 0": "zero", "1.0 / 0": "zero",
		"m": `did you mean "n"`, "sin(1)": "not a function", "pow(1)": "1 arguments", "pow(9, 9999)": "too large", "1e999": "not a number",
		"4k": "not a number", "0x" + strings.Repeat("f", 300): "too large",
		strings.Repeat("(", 99): "nests",
	} {
		if _, err := Eval(text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzEval(f *testing.F) {
	f.Add("min(n, -0x10) * pow(2.5f, 1_0) % 3")
	f.Add("-(größe + .inf) / 0x1.8p-1f - 0b11u")
	f.Add("pow(2, 1023) + 18_446_744_073_709_551_615UL")
	f.Fuzz(func(t *testing.T, text string) {
		x, err := Eval(text, names)
		if err != nil || x.Int == nil {
			return
		}
		if again, err := Eval(x.String(), nil); err != nil || again.Int.Cmp(x.Int) != 0 {
			t.Errorf("%v does not read back: %v, %v", x, again, err)
		}
	})
}
