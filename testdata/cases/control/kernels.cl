kernel void grow(global const float *a, global float *out) { out[get_global_id(0)] = a[get_global_id(0)] * 1.25f + 1; }
kernel void add(global const float *a, global const float *b, global float *out) {
  int i = get_global_id(0);
  out[i] = a[i] + b[i];
}
kernel void mirror(global const float *a, global float *out) { out[get_global_id(0)] = a[get_global_size(0) - 1 - get_global_id(0)] * 0.75f + get_global_id(0); }
kernel void smooth(global const float *a, global float *out) {
  int i = get_global_id(0), n = get_global_size(0);
  out[i] = (a[max(i - 1, 0)] + a[i] + a[min(i + 1, n - 1)]) * 0.3f;
}
kernel void count_down(global int *left) { *left -= 1; }
kernel void odd(global const int *number, global char *out) { *out = *number & 1; }
kernel void sum(global const float *a, global float *sums) {
  local float part[64];
  int l = get_local_id(0);
  part[l] = a[get_global_id(0)];
  for (int step = 32; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < step) part[l] += part[l + step];
  }
  if (l == 0) sums[get_group_id(0)] = part[0];
}
kernel void shrink(global float *a, global const float *sums, int groups) {
  float total = 0;
  for (int g = 0; g < groups; g++) total += sums[g];
  a[get_global_id(0)] -= total / (2 * get_global_size(0));
}
