// Package budget bounds the work of proofs and of search. It counts steps, never time, so a graph gets the same plan on
// every machine and in every run. A step is about one coefficient that the solver reads or writes.
//
// In each pass, every kernel has an allowance that grows with its accesses, and that no other can use. Once that is
// gone it draws on a reserve, which grows with the graph, and of which kernels of one name get half at most.
// Take a loop of 1,000 launches of a hard kernel, and then two easy ones. The first few hard ones use up half
// the reserve, the rest stop at their allowance, and the easy ones never need more than theirs.
//
// A question that runs out of steps is answered with "maybe", which is never wrong.
package budget

import "slices"

const (
	// QuestionSteps is the most that one question may take, whatever is left.
	QuestionSteps = 3_000_000
	// easySteps is enough for a question about an index with a few divisions in it.
	easySteps = 100_000

	kernelSteps  = 60_000
	accessSteps  = 10_000
	reserveSteps = 40_000_000
	commandSteps = 20_000
)

// A Budget is the steps of one run of the passes. The zero value has no reserve until [Budget.Renew].
type Budget struct {
	// Used counts the steps that were taken, and Denied the questions that it cut short.
	Used, Denied int64

	period        int
	reserve, most int64
	drawn         map[string]int64
	short         []Shortfall
	search        search
}

// Renew starts a pass over a graph that was recorded with a number of commands. Variants is the most distinct
// launches that kernels of one name have.
func (b *Budget) Renew(commands, variants int) {
	b.period++
	b.reserve = reserveSteps + commandSteps*int64(commands)
	b.most, b.drawn, b.short = b.reserve/2, map[string]int64{}, nil
	b.search = newSearch(commands, variants)
}

// A Shortfall says that kernels of a name ran out of steps.
type Shortfall struct {
	Name string
	// Proofs is set if a question was cut short, and Loop if a search was, among the steps of a loop that each have a kernel.
	Proofs, Loop bool
}

// Short returns the kernels that ran out of steps in this pass, in the order in which they did.
func (b *Budget) Short() []Shortfall { return b.short }

// An Account is one kernel's part of a budget. A nil one limits each question, and not their number.
type Account struct {
	budget         *Budget
	name           string
	allowance, own int64
	period         int
}

// Open returns the account of a kernel with a number of accesses.
func (b *Budget) Open(name string, accesses int) *Account {
	return &Account{budget: b, name: name, allowance: kernelSteps + accessSteps*int64(accesses), period: -1}
}

func (a *Account) renew() {
	if a.period != a.budget.period {
		a.period, a.own = a.budget.period, a.allowance
	}
}

// Left returns the steps that the next question may take.
func (a *Account) Left() int64 {
	if a == nil {
		return QuestionSteps
	}
	a.renew()
	b := a.budget
	return min(a.own+max(min(b.reserve, b.most-b.drawn[a.name]), 0), QuestionSteps)
}

// Spend takes steps from the allowance, and then from the reserve.
func (a *Account) Spend(steps int64) {
	if a == nil {
		return
	}
	a.renew()
	b, own := a.budget, min(steps, a.own)
	a.own -= own
	b.Used += steps
	if drawn := min(steps-own, b.most-b.drawn[a.name]); drawn > 0 {
		b.reserve -= drawn
		b.drawn[a.name] += drawn
	}
}

// Assure leaves enough for an easy question. It is for those that are asked once for each access or loop, and
// on which an error may rest.
func (a *Account) Assure() {
	if a != nil && a.Left() < easySteps {
		a.own = easySteps
	}
}

// Deny notes that a question was cut short because the account is empty.
func (a *Account) Deny() {
	a.budget.deny(a.name).Proofs = true
}

func (b *Budget) deny(name string) *Shortfall {
	b.Denied++
	i := slices.IndexFunc(b.short, func(s Shortfall) bool { return s.Name == name })
	if i < 0 {
		i, b.short = len(b.short), append(b.short, Shortfall{Name: name})
	}
	return &b.short[i]
}
