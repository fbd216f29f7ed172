package explainer

import (
	"context"
	"sync"
	"time"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// listings returns the passes that ran. A copy of the graph after each is too large to keep for every plan, so the
// first call for one runs the passes again; they give the same result every time.
func (r *explainer) listings(ctx context.Context) []explain.Pass {
	recorded, opts := r.Recorded, r.Options
	graphs := sync.OnceValues(func() (map[string]*ir.Graph, error) {
		after := map[string]*ir.Graph{}
		opts.Observe = func(pass string, _ time.Duration, g *ir.Graph) { after[pass] = g.Clone() }
		_, err := passes.Run(context.WithoutCancel(ctx), recorded.Clone(), opts)
		return after, err
	})
	list := []explain.Pass{{Name: "recorded", IR: recorded.String}}
	for _, name := range r.Account.Passes {
		list = append(list, explain.Pass{Name: name, IR: func() string {
			after, err := graphs()
			if err != nil {
				return err.Error()
			}
			return after[name].String()
		}})
	}
	return list
}
