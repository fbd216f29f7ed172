package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return string(output)
}

// A block has a language, perhaps the name of a file, and text.
var block = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```")

// In the tutorial, a block with a name is saved, and each command of a console block must print what follows it.
func TestTutorial(t *testing.T) {
	dir, commands := t.TempDir(), 0
	program := filepath.Join(t.TempDir(), "fusec")
	run(t, "..", "go", "build", "-o", program, "./cmd/fusec")
	for _, b := range block.FindAllStringSubmatch(read(t, "tutorial.md"), -1) {
		if b[1] != "console" {
			write(t, filepath.Join(dir, b[2]), b[3])
			continue
		}
		for _, step := range strings.Split("\n"+b[3], "\n$ fusec ")[1:] {
			args, shown, _ := strings.Cut(step, "\n")
			want := strings.NewReplacer("…\n", `(?s:.*)`, "…", `(?s:.*)`).Replace(regexp.QuoteMeta(strings.TrimSpace(shown)))
			if got := run(t, dir, append([]string{program}, strings.Fields(args)...)...); !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("fusec %s printed\n%s\nand the tutorial shows\n%s", args, got, shown)
			}
			commands++
		}
	}
	if commands == 0 {
		t.Error("the tutorial has no commands")
	}
}

func TestTheREADMEsProgramInAModuleOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	root, _ := filepath.Abs("..")
	source := block.FindStringSubmatch(read(t, "../README.md"))[3]
	write(t, filepath.Join(dir, "main.go"), source)
	// With fusec's own requirements, it needs no network.
	write(t, filepath.Join(dir, "go.mod"), read(t, "../go.mod"))
	write(t, filepath.Join(dir, "go.sum"), read(t, "../go.sum"))
	run(t, dir, "go", "mod", "edit", "-module", "example", "-require", "github.com/fusec/fusec@v0.0.0", "-replace", "github.com/fusec/fusec="+root)
	if got := run(t, dir, "go", "run", "."); !strings.Contains(source, ") // "+got) || got == "" {
		t.Errorf("it printed %q", got)
	}
}

var (
	link    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	code    = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	symbol  = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		if page != "../README.md" && !strings.Contains(read(t, "../README.md"), "(docs/"+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), "code"), -1) {
			target, found := page, l[2] == ""
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			for _, h := range heading.FindAllStringSubmatch(read(t, target), -1) {
				found = found || strings.ReplaceAll(symbol.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}
			if !found {
				t.Errorf("%s: %s has no heading %s", page, target, l[2])
			}
		}
	}
}
