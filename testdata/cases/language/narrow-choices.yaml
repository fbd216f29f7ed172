# A choice between narrow integers is still narrow when a built-in gets it.
# expect: launches==1
version: 1
params: {n: 4096}
programs:
  - source: |
      kernel void narrow(global const uchar *a, global const short *b, global int4 *out) {
        int i = get_global_id(0);
        uchar x = a[i]; short y = b[i];
        if (i & 1) { x = 20; y = -y; }
        out[i] = (int4)(clz(x), add_sat(x, a[i]), rotate(y, b[i]), min(x, a[i]) + as_uchar2(y).y);
      }
buffers:
  a: {type: uchar, count: n, init: random}
  b: {type: short, count: n, init: random}
  out: {type: int4, count: n}
  mark: {type: int, count: 1}
commands:
  - {kernel: narrow, global: n, args: [a, b, out]}
  - {fill: mark, value: 1}
