# Pointers that are chosen, swapped, stepped, compared, rounded, and null.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      void advance(global const float **p, int by) { *p += by; }
      kernel void pointers(global const float *a, global const float *b, global const float *missing, global float *out) {
        int i = get_global_id(0);
        global const float *p = a + 4 * i, *q = b + 4 * i, *rows[2] = {a, b};
        float sum = missing ? missing[i] : -1;
        for (int k = 0; k < i % 4; k++) { global const float *t = p; p = q; q = t; sum += *p; advance(&p, 1); }
        for (global const float *r = a + i, *end = r + i % 5; r < end; r++) sum += *r * (end - r);
        for (int k = 0; k < 2; k++) sum += rows[k][i];
        out[i] = sum + *(global const float *)((size_t)(b + i) & ~15ul) + (a == b);
      }
buffers:
  a: {type: float, count: 4*n, init: random}
  b: {type: float, count: 4*n+1, init: random}
  out: {type: float, count: n}
  mark: {type: int, count: 1}
commands:
  - {kernel: pointers, global: n, args: [a, b + 1, null, out]}
  - {fill: mark, value: 1}
