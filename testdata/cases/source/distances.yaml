# Each kernel is given a and b, and adds to b[i] through a pointer that it rebuilds from a. The copies must see that.
# expect: launches<=21 remark=stored-pointer
version: 1
params: {n: 64}
programs:
  - source: |
      #define KERNEL(name) kernel void name(global uint *a, global uint *b)
      #define I get_global_id(0)
      #define AT(address) ((global uint *)(address))[I] += 7
      typedef struct { int tag; ulong by[2]; } note;
      ulong gap(global uint *from, global uint *to) { return (global char *)to - (global char *)from; }
      KERNEL(by_xor) { ulong link = (ulong)a ^ (ulong)b; AT((ulong)a ^ link); }
      KERNEL(by_elements) { ptrdiff_t d = b - a; AT((ulong)a + 4 * d); }
      KERNEL(by_index) { a[(b - a) + I] += 7; }
      KERNEL(by_struct) { note s = {1, {gap(a, b), gap(a, b)}}, t = s; AT((ulong)a + t.by[I & 1]); }
      KERNEL(by_select) { ulong d = I < 40 ? gap(a, b) : 0; AT((ulong)a + d); }
      KERNEL(by_halves) { uint2 d = as_uint2(gap(a, b)); AT((ulong)a + upsample(d.y, d.x)); }
      KERNEL(by_floats) { float4 d = convert_float4(as_ushort4(gap(a, b))); AT((ulong)a + as_ulong(convert_ushort4(d))); }
      KERNEL(by_negation) { AT((ulong)a - gap(b, a) * 1); }
      KERNEL(by_loop) { ulong p = (ulong)a; for (int k = 0; k < 4; k++) p += (long)gap(a, b) / 4; AT(p); }
      KERNEL(by_bits) { ulong d = 0; for (int k = 0; k < 64; k++) if (gap(a, b) >> k & 1) d += 1ul << k; AT((ulong)a + d); }
      KERNEL(by_local) { local ulong d; if (get_local_id(0) == 0) d = gap(a, b); barrier(CLK_LOCAL_MEM_FENCE); AT((ulong)a + d); }
      kernel void by_buffer(global uint *a, global uint *b, global ulong *d) { d[I] = gap(a, b); AT((ulong)a + d[I]); d[I] = 0; }
buffers:
  x: {type: uint, count: n}
  t: {type: uint, count: n}
  d: {type: ulong, count: n}
  o: {type: uint, count: 12 * n}
commands:
  - {fill: t, value: 1}
  - {kernel: by_xor, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 0 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_elements, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 1 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_index, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 2 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_struct, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 3 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_select, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 4 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_halves, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 5 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_floats, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 6 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_negation, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 7 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_loop, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 8 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_bits, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 9 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_local, global: n, local: 16, args: [x, t]}
  - {copy: t, to: o + 10 * n, count: n}
  - {fill: t, value: 1}
  - {kernel: by_buffer, global: n, local: 16, args: [x, t, d]}
  - {copy: t, to: o + 11 * n, count: n}
