package explain_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/ir"
)

// awkward would be markup, or the end of a string, in HTML, JavaScript or DOT.
const awkward = `</script><img src=x> "\N\" &lt; é <!-- \`

// large returns a report of 1,000 commands in 250 groups, each a diamond, with some text in every string.
func large(text string) *explain.Report {
	lines, traffic := []explain.Line{{File: text, Line: 7, Text: text}}, explain.Traffic{Reads: []string{text}, Writes: []string{text}}
	r := &explain.Report{Title: text, Device: text, Commands: 1000, Launches: 250, Internalized: []string{text}, IfInternal: &explain.Trial{Buffers: []string{text}}}
	for g := range r.Launches {
		first := 4 * g
		for i, after := range [][]int{{first - 1}, {first}, {first}, {first, first + 1, first + 2}} {
			r.Recorded = append(r.Recorded, explain.Command{
				Kind: "kernel", Name: fmt.Sprintf("k%d_", first+i), Place: text, After: after, Group: g, Traffic: traffic, Source: lines,
			})
		}
		commands := []int{first, first + 1, first + 2, first + 3}
		r.Groups = append(r.Groups, explain.Group{Kind: "kernel", Commands: commands, After: []int{g - 1}, Traffic: traffic, Code: fmt.Sprint(g, " ", text)})
		r.Remarks = append(r.Remarks, explain.Remark{Remark: ir.Remark{Code: "ranges", Message: text, Commands: commands}, Lines: lines, Hint: text})
	}
	r.Recorded[0].After, r.Groups[0].After = nil, nil
	long := func() string { return strings.Repeat("v1 = add v0\n", 50000) }
	r.Passes = []explain.Pass{{Name: "recorded", IR: long}, {Name: "idle", IR: long}, {Name: "last", IR: func() string { return text + "\n" + long() }}}
	return r
}

func TestTextIsShortAndCannotSteerATerminal(t *testing.T) {
	text := large("a\x1b[2J\nb").String()
	if strings.Contains(text, "\x1b") || strings.Contains(text, "\nb") || strings.Count(text, "\n") > 600 ||
		!strings.Contains(text, "and 210 more groups") || !strings.Contains(text, "and 210 more remarks") {
		t.Error(text)
	}
}

func TestTextShowsTheTripsOfALoopOnce(t *testing.T) {
	r := large("g.yaml:1")
	for i := range r.Recorded {
		r.Recorded[i].Name = "step"
	}
	if text := r.String(); !strings.Contains(text, "Group 0, and 249 more like it") || strings.Count(text, "step (g.yaml:1), 4 times") != 1 {
		t.Error(text)
	}
}

func TestGraphvizShowsNamesAsTheyAre(t *testing.T) {
	r := large(awkward)
	r.Recorded, r.Groups = r.Recorded[:4], r.Groups[:1]
	var source bytes.Buffer
	if err := r.WriteDOT(&source); err != nil {
		t.Fatal(err)
	}
	dot := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	dot.Stdin = &source
	svg, err := dot.CombinedOutput()
	if err != nil {
		t.Fatalf("dot, which make test installs: %v\n%s", err, svg)
	}
	const title, nodes, edges = 1, 4, 5
	if got := strings.Count(html.UnescapeString(string(svg)), ">"+awkward+"</text>"); got != title+nodes+edges {
		t.Errorf("the text is shown %d times in\n%s", got, svg)
	}
}

// use is what a reader does with the page. It leaves what was seen in place of the body.
const use = `<script>
const one = s => document.querySelector(s), all = s => [...document.querySelectorAll(s)];
const click = e => e.dispatchEvent(new MouseEvent('click'));
const inView = (e, pane) => { const a = e.getBoundingClientRect(), b = one(pane).getBoundingClientRect(); return a.top > b.top - 2 && a.bottom < b.bottom + 2; };
const seen = {title: document.title, device: one('#device').textContent, commands: all('#before .node').length, launches: all('#after .node').length};
seen.places = new Set(all('#before .node').map(n => n.getAttribute('transform'))).size;
seen.edges = all('#before .edge').length;
click(all('#after .node')[200]);
seen.code = one('#generated').textContent;
seen.source = one('#source .marked').textContent;
seen.about = one('#about summary').textContent;
seen.chosen = all('#before .chosen .name').map(e => e.textContent).join('');
one('#search').value = 'k999_';
one('#search').dispatchEvent(new Event('input'));
one('#search').dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter'}));
seen.found = one('#about h3').firstChild.textContent + inView(one('#before .node:not(.dim)'), '#before');
click(one('#tab-remarks'));
seen.remark = one('#remarks .remark').innerText.includes(seen.device);
click(one('#tab-passes'));
click(all('#pass-list button')[2]);
seen.passes = all('#pass-list small').map(e => e.textContent).join();
seen.changed = all('#ir .marked').map(e => e.textContent).join();
const shown = all('#ir pre > div').length;
click(one('#ir .more'));
seen.grows = shown < 5000 && all('#ir pre > div').length > shown;
seen.markup = all('img').length + performance.getEntriesByType('resource').length;
document.body.replaceChildren(Object.assign(document.createElement('samp'), {textContent: JSON.stringify(seen)}));
</script>`

func TestPageInChromium(t *testing.T) {
	var page bytes.Buffer
	if err := large(awkward).WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if page.Len() > 2<<20 {
		t.Errorf("the page has %d bytes", page.Len())
	}
	seen := browse(t, page.String()+use)
	for key, want := range map[string]any{
		"title": "fusec explain " + awkward, "device": awkward, "commands": 1000, "launches": 250, "places": 1000,
		"edges": 250*5 - 1, // each diamond's diagonal is implied
		"code":  "200 " + awkward, "source": awkward, "chosen": "k800_k801_k802_k803_", "found": "Group 249 true",
		"about": "Remarks: ranges", "remark": true, "passes": ",no change,", "changed": awkward, "grows": true, "markup": 0,
	} {
		if fmt.Sprint(seen[key]) != fmt.Sprint(want) {
			t.Errorf("%s is %v, want %v", key, seen[key], want)
		}
	}
}

// browse opens a page, and returns the JSON that its scripts leave in a samp element.
func browse(t *testing.T, page string) (seen map[string]any) {
	browser := "chromium"
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			browser = path
		}
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "page.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--enable-logging=stderr", "--window-size=1400,900", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it does not start
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	cmd := exec.CommandContext(ctx, browser, append(args, path)...)
	cmd.Stderr = &log
	dom, err := cmd.Output()
	result := regexp.MustCompile(`<samp>(.*)</samp>`).FindSubmatch(dom)
	if err != nil || result == nil || strings.Contains(log.String(), "CONSOLE") {
		t.Fatalf("Chromium, which make test installs: %v\n%s", err, &log)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(result[1]))), &seen); err != nil {
		t.Fatal(err)
	}
	return seen
}
