kernel void inc(global const float *a, global float *b, int n) { int i = get_global_id(0); if (i < n) b[i] = a[i] * 0.75f + 1; }
kernel void grow(global float *a, int n) { int i = get_global_id(0); if (i < n) a[i] = a[i] * 0.75f + 1; }
kernel void scale(global float *a, global const float *by, int cols) { int i = get_global_id(0); a[i] /= by[i / cols]; }

// Its lines of work-items each sum their values, in an order that shows in the bits.
float total(local float *scratch, float value) {
  int x = get_local_id(0), l = get_local_id(1) * get_local_size(0) + x;
  scratch[l] = value;
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < step) scratch[l] += scratch[l + step];
  }
  return scratch[l];
}

kernel void row_sum(global const float *a, global float *sums, int cols) {
  local float scratch[64];
  int row = get_global_size(1) > 1 ? get_global_id(1) : get_group_id(0);
  float sum = 0;
  for (int c = get_local_id(0); c < cols; c += get_local_size(0)) sum += a[row * cols + c];
  sum = total(scratch, sum);
  if (get_local_id(0) == 0) sums[row] = sum;
}

kernel void strided_sum(global const float *a, global float *sums, int ahead, int n) {
  local float scratch[64];
  float sum = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i + ahead];
  sum = total(scratch, sum);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
