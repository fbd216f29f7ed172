x-remark: stack
x-run: --fuse=always
x-device: {gpu: false, cpu: true, max_group: 4096, max_local: [4096, 4096, 4096]}
x-follow:
  - {hint: "Use smaller work-groups", change: ["local: 4096", "local: 64"]}
version: 1
params: {n: 4096}
programs:
  - file: kernels.cl
  - source: |
      #define I get_global_id(0)
      kernel void hold(global float4 *a, global float *b) {
        float4 own[50], sum = 0;
        for (int i = 0; i < 50; i++) own[i] = a[i * get_global_size(0) + I];
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[I ^ 1] = own[0];
        for (int i = 0; i < 50; i++) sum = sum * a[I ^ 1] + own[i];
        b[I] = sum.x + sum.y + sum.z + sum.w;
      }
buffers:
  a: {type: float4, count: 50 * n}
  t: {type: float, count: n}
  y: {type: float, count: n}
commands:
  - {kernel: hold, global: n, local: 4096, args: [a, t]}
  - {kernel: inc, global: n, args: [t, y]}
