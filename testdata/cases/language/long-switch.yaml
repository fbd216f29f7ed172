# A switch too long for its guards to be chained, with its default in the middle, and cases that fall through.
# expect: launches==1
version: 1
programs:
- source: |
    #define C(n) case n: r += v * (n + 3); break; case n + 1: r ^= n; case n + 2: r += 5; break; case n + 3: if (i & 1) return 9; r--; break;
    #define D(n) C(n) C(n + 4) C(n + 8) C(n + 12) C(n + 16)
    int choose(int v, int i) { int r = 1; switch (v) { D(0) D(20) default: r = 77; D(40) D(60) } return r; }
    kernel void first(global const int *x, global int *t) { int i = get_global_id(0); t[i] = choose(x[i], i) + choose(i % 90, 0); }
    kernel void second(global const int *t, global int *y) { int i = get_global_id(0); y[i] = t[i] + 1; }
buffers:
  x: {type: int, count: 1024, init: {random: [0, 100]}}
  t: {type: int, count: 1024, internal: true}
  y: {type: int, count: 1024}
commands:
- {kernel: first, global: 1024, args: [x, t]}
- {kernel: second, global: 1024, args: [t, y]}
