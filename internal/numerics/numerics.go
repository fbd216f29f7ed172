// Package numerics holds all that keeps a driver from changing a result when kernels are specialized and fused.
//
// There are two means. Optimization barriers (optbarrier.go, product.go) keep the driver from learning more about an
// operand than the kernel as written told it. Pragmas, options and seals (contraction.go) keep it from contracting.
// Both work on IR and text alone, so the package needs no driver.
package numerics
