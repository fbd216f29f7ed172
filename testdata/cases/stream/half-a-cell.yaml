# One kernel steps by two points, so a cell of the line has two. Their number is odd, and the last is in half a cell.
# expect: launches<=1
version: 1
params: {n: 629}
programs:
  - source: |
      kernel void mix(global int2 *p) { global int *u = (global int *)(p + get_global_id(0)); u[1] = 3 * u[0]; }
      kernel void evens(global int2 *p, int n) {
        int x = 2 * get_global_id(0);
        global int *u = (global int *)p;
        if (x > 0 && x < n - 1) u[2 * x + 1] = u[2 * x - 1] + 9 * u[2 * x + 3];
      }
buffers:
  p: {type: int2, count: n, init: random}
commands:
  - {kernel: mix, global: n, args: [p]}
  - {kernel: evens, global: (n + 1) / 2, args: [p, n]}
