# Structs by value, in memory, packed and in unions; tables; private arrays.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      typedef float real;
      typedef struct { char tag; real scale; short steps[3]; float2 bias; } settings;
      typedef struct __attribute__((packed)) { uchar kind; int value; } packed;
      constant settings defaults[2] = {{1, 2, {3, 4, 5}, (float2)(6, 7)}, {-1, -0.0f}};
      settings flip(settings s) { s.bias = s.bias.yx; s.steps[s.tag & 1]++; return s; }
      kernel void structs(global packed *rows, global float *out, settings given, real gain) {
        int i = get_global_id(0);
        settings s = i & 1 ? flip(given) : defaults[i / 2 & 1];
        int counts[200] = {0}, primes[4] = {2, 3, 5, 7};
        union { double d; uint w[2]; } u = {s.scale};
        counts[i % 200] = primes[i & 3];
        rows[i].kind = s.tag;
        rows[i].value = s.steps[i % 3] + u.w[1] + counts[i * 7 % 200];
        out[i] = gain * s.bias.x + given.steps[i % 3] + rows[i].value;
      }
buffers:
  rows: {type: uchar, count: 5*n}
  out: {type: float, count: n}
  mark: {type: int, count: 1}
commands:
  - {kernel: structs, global: n, args: [rows, out, [-3, 1.5, [10, 20, 30], [0.25, 8]], 0.5]}
  - {fill: mark, value: 1}
