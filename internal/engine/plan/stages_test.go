package plan

import (
	"fmt"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

func TestATaskWaitsOnlyForItsOwnWork(t *testing.T) {
	g := lo.Must(ir.Parse(`buffer b0 "x" size=4
buffer b1 "y" size=4
node n0 fill size=4 args=b0+0,bytes:00 commands=0 label="other"
node n1 fill size=4 args=b1+0,bytes:00 commands=1 label="awaited"
node n2 host args=b1+0 after=n1 commands=2 label="download"
`))
	p := lo.Must(Eager(Input{Graph: g.Clone}))
	got := lo.Map(p.Stages(), func(s Stage, _ int) string { return fmt.Sprint(p.Steps[s.First].Label, s.After) })
	if fmt.Sprint(got) != "[awaited[] other[] download[0]]" {
		t.Errorf("the stages are %v", got)
	}
}
