# poisson.yaml as a loop that ends at a tolerance, or after its iterations.
# expect: set=side:131,iterations:5
version: 1
params:
  side: 4096
  iterations: 20
  tolerance: 1e-20
  n: side * side
  items: (n + 255) / 256 * 256
  groups: min(items / 256, 1024)
  gw: (side + 31) / 32 * 32
  gh: (side + 7) / 8 * 8
programs:
  - file: algebra.cl
  - source: |
      kernel void count_down(global int *left, global const double *norm, double tolerance) { *left = *norm > tolerance ? *left - 1 : 0; }
buffers:
  b: {type: double, count: n, init: random}
  x: {type: double, count: n}
  norm: {type: double, count: 1}
  r: {type: double, count: n, internal: true}
  p: {type: double, count: n, internal: true}
  q: {type: double, count: n, internal: true}
  sums: {type: double, count: groups, internal: true}
  curvature: {type: double, count: 1, internal: true}
  next: {type: double, count: 1, internal: true}
  alpha: {type: double, count: 1, internal: true}
  beta: {type: double, count: 1, internal: true}
  left: {type: int, count: 1, internal: true}
commands:
  - {fill: x, value: 0}
  - {copy: b, to: r}
  - {copy: b, to: p}
  - {kernel: partial_dot, global: groups * 256, local: 256, args: [r, r, sums, n]}
  - {kernel: total, global: 256, local: 256, args: [sums, norm, groups]}
  - {fill: left, value: iterations}
  - while: left
    limit: iterations
    commands:
      - {kernel: laplacian, global: [gw, gh], local: [32, 8], args: [p, q, side]}
      - {kernel: partial_dot, global: groups * 256, local: 256, args: [p, q, sums, n]}
      - {kernel: total, global: 256, local: 256, args: [sums, curvature, groups]}
      - {kernel: ratio, global: 1, args: [norm, curvature, alpha]}
      - {kernel: add_scaled, global: items, local: 256, args: [x, p, alpha, 1, n]}
      - {kernel: add_scaled, global: items, local: 256, args: [r, q, alpha, -1, n]}
      - {kernel: partial_dot, global: groups * 256, local: 256, args: [r, r, sums, n]}
      - {kernel: total, global: 256, local: 256, args: [sums, next, groups]}
      - {kernel: count_down, global: 1, args: [left, next, tolerance]}
      - {kernel: ratio, global: 1, args: [next, norm, beta]}
      - {copy: next, to: norm}
      - {kernel: scale_and_add, global: items, local: 256, args: [p, r, beta, n]}
