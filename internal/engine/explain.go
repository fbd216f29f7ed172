package engine

import (
	"context"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/excerpt"
	"github.com/fusec/fusec/internal/explainer"
)

// Explain gives a full account of a state's plan.
func (s State) Explain(ctx context.Context) (*explain.Report, error) {
	code := map[int]string{}
	for _, step := range s.Plan.Steps {
		if step.Kind == plan.Kernel && s.Plan.Programs[step.Program].Generated() && len(step.Commands) > 0 {
			code[step.Commands[0]] = s.Plan.Programs[step.Program].Source
		}
	}
	return explainer.Explain(ctx, explainer.Plan{
		Recorded: s.Recorded(), Options: s.Options, Launched: s.Launched, Report: s.Plan.Report.ForAPI(), Code: code,
		Account: s.Account, Commands: s.Remarked,
		Programs: lo.MapValues(s.Version.Programs(), func(p *program.Program, _ int) *excerpt.Text {
			text := &excerpt.Text{}
			for _, source := range p.Sources() {
				text.Add(source.Name, source.Text, source.Headers)
			}
			return text
		}),
	})
}
