# Loops with several exits, switches that fall through, and a goto into a loop.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      int collatz(uint x) {
        for (int steps = 0;; steps++) {
          if (x <= 1) return steps;
          if (steps == 40) break;
          x = x & 1 ? 3 * x + 1 : x / 2;
        }
        return -1;
      }
      kernel void control(global const int *a, global int *out) {
        int i = get_global_id(0), x = a[i], sum = collatz(x), j = 0;
        for (int p = 0; p < 5; p++) {
          for (int q = 0; q < x % 7; q++) {
            if (q == p) continue;
            if (p * q == 6 && x & 8) goto done;
            switch ((p + q + x) & 7) { case 0: sum += 3; case 1: sum *= 2; break; case 2: case 5: continue; default: sum -= q; }
            sum ^= p;
          }
        }
        if (x & 1) goto middle;
        while (j < 4) { sum += j;
      middle: sum = sum * 3 % 1001; j++; }
      done:
        do { int t = sum; sum = j; j = t; } while (++x % 3 && (sum || j));
        out[i] = sum - 2 * j;
      }
buffers:
  a: {type: int, count: n, init: random}
  out: {type: int, count: n}
  mark: {type: int, count: 1}
commands:
  - {kernel: control, global: n, args: [a, out]}
  - {fill: mark, value: 1}
