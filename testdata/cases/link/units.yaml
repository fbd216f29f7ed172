# Three sources are linked. They have static names, macros, structs and headers of the same names, and share functions and a table.
# expect: launches<=1 internalized=t
version: 1
params: {n: 256}
programs:
  - name: app
    link:
      - options: -DSTEP=2
        headers: {config.h: "#define BIAS 10\ntypedef struct { int a, b; } pair;"}
        source: |
          #include "config.h"
          typedef struct own { char c; int x; } own;
          extern constant int table[4];
          int mix_in(pair p);
          static constant int weights[] = {1, 2};
          static int scale(int x) { own o = {1, x}; return o.x * STEP + o.c + weights[x & 1]; }
          kernel void first(global const int *x, global int *t) {
            size_t i = get_global_id(0);
            t[i] = mix_in((pair){scale(x[i]), BIAS}) + table[i % 4];
          }
      - options: -DSTEP=3
        headers: {config.h: "#define BIAS 20\ntypedef struct { int a, b; } pair;"}
        source: |
          #include "config.h"
          typedef struct own { long l; int x; } own;
          extern constant int table[4];
          static constant int weights[] = {5, 7};
          static int scale(int x) { own o = {2, x}; return o.x * STEP + o.l + weights[x & 1]; }
          int mix_in(pair p) { return scale(p.a) - p.b + BIAS; }
          typedef int amount;
          kernel void second(global const int *t, global int *y, amount by) {
            size_t i = get_global_id(0);
            y[i] = scale(t[i]) + table[3] + by;
          }
      - source: |
          constant int table[4] = {100, 200, 300, 400};
buffers:
  x: {type: int, count: n, init: random}
  t: {type: int, count: n, internal: true}
  y: {type: int, count: n + 1}
commands:
  - {kernel: app.first, global: n, args: [x, t]}
  - {kernel: second, global: n, args: [t, y + 1, 5]}
