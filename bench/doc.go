// Package bench times the graphs in its workloads folder, fused and unfused, beside the floor that memory
// sets. It has only benchmarks; docs/benchmarks.md has their results.
package bench
