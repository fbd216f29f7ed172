float group_sum(local float *s, float value) {
  int id = get_local_id(0);
  s[id] = value;
  for (int step = 32; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step) s[id] += s[id + step];
  }
  return s[id];
}
kernel void partial(global const float *a, global float *sums, int n) {
  local float s[64];
  float sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * a[i];
  sum = group_sum(s, sum);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
kernel void total(global const float *sums, global float *out, int n) {
  local float s[64];
  float sum = group_sum(s, get_local_id(0) < n ? sums[get_local_id(0)] : 0);
  if (get_local_id(0) == 0) *out += sum;
}
kernel void count(global int *calls, global float *out) { *out = atomic_inc(calls) + 2; }
kernel void shrink(global float *a, global const float *by) { a[get_global_id(0)] /= *by; }
kernel void scatter(global const float *a, global float *b, global const int *from) { b[get_global_id(0) ^ from[get_global_id(0) / 4]] = a[get_global_id(0) * 7 % 1500] + 1; }
