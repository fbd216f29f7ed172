package explain

import (
	"embed"
	"encoding/json"
	"html/template"
	"io"
	"strings"

	"github.com/samber/lo"
)

//go:embed page
var pageFiles embed.FS

// A page is what the scripts are given. They put it into the document as text, never as markup.
type page struct {
	*Report
	Summaries []string `json:"summaries"` // by group
	Sections  []string `json:"sections"`  // by remark
	Advice    string   `json:"advice"`
	// Passes leave most lines as they were, and the trips of a loop share their code. So each line is given
	// once, and the rest are numbers of lines.
	Lines   []string   `json:"lines"`
	Code    [][]int    `json:"code"` // by group
	Passes  []pagePass `json:"passes"`
	Sources [][]Line   `json:"sources"`
	// SourceOf gives each command its place in Sources, or -1.
	SourceOf []int `json:"source_of"`

	numbers map[string]int
}

type pagePass struct {
	Name string `json:"name"`
	// IR is nil if the pass changed nothing.
	IR []int `json:"ir"`
}

// WriteHTML writes one page that needs no other file and no network. It shows the graph before and after, each
// group's source beside its generated code, the remarks, and the IR after every pass.
func (r *Report) WriteHTML(w io.Writer) error {
	file := func(name string) string { return string(lo.Must(pageFiles.ReadFile("page/" + name))) }
	layout, err := template.New("page").Parse(file("page.html"))
	if err != nil {
		return err
	}
	data, err := json.Marshal(newPage(r)) // which escapes all that could end a script
	if err != nil {
		return err
	}
	return layout.Execute(w, map[string]any{
		"Title": r.Title, "Data": template.JS(data),
		"Style": template.CSS(file("page.css")), "Script": template.JS(file("graph.js") + file("code.js") + file("page.js")),
	})
}

func newPage(r *Report) *page {
	p := &page{Report: r, numbers: map[string]int{}, Sections: lo.Map(r.Remarks, func(r Remark, _ int) string { return r.section() })}
	if r.IfInternal != nil {
		p.Advice = r.IfInternal.advice(strings.Join(r.IfInternal.Buffers, ", "))
	}
	for _, g := range r.Groups {
		p.Summaries, p.Code = append(p.Summaries, g.summary()), append(p.Code, p.number(g.Code))
	}
	var last string
	for _, pass := range r.Passes {
		shown := pagePass{Name: pass.Name}
		if text := pass.IR(); text != last {
			shown.IR, last = p.number(text), text
		}
		p.Passes = append(p.Passes, shown)
	}
	places := map[*Line]int{} // the commands of one kernel share their Source
	for _, c := range r.Recorded {
		place := -1
		if len(c.Source) > 0 {
			if !lo.HasKey(places, &c.Source[0]) {
				places[&c.Source[0]], p.Sources = len(p.Sources), append(p.Sources, c.Source)
			}
			place = places[&c.Source[0]]
		}
		p.SourceOf = append(p.SourceOf, place)
	}
	return p
}

func (p *page) number(text string) []int {
	list := []int{}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if !lo.HasKey(p.numbers, line) {
			p.numbers[line], p.Lines = len(p.Lines), append(p.Lines, line)
		}
		list = append(list, p.numbers[line])
	}
	return list
}
