#define I get_global_id(0)
#define MIRRORED (get_global_size(0) - 1 - I)

kernel void inc(global const float *a, global float *b) { b[I] = a[I] + 1; }
kernel void add(global const float *a, global const float *b, global float *c) { c[I] = a[I] + b[I]; }
kernel void mirror(global const float *a, global float *b) { b[I] = a[MIRRORED]; }
kernel void gather(global const float *a, global const uint *at, global float *b) { b[I] = a[at[I]]; }
kernel void scatter(global const float *a, global const uint *at, global float *b) { b[at[I]] = a[I]; }
kernel void loud(global const float *a, global float *b) { b[I] = a[I]; printf("%f\n", a[I]); }
