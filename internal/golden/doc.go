// Package golden holds only tests. They pin the plan that each workload, solver and case gets under auto, on each
// device of testdata/devices, so that a change to a pass or to the cost model shows as a change to testdata/plans.
package golden
