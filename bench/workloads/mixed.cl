kernel void to_linear(global const uchar *bytes, global float *light, float gamma, int n) {
  int i = get_global_id(0);
  if (i < n) light[i] = native_powr(bytes[i] * (1.0f / 255), gamma);
}

kernel void blend(global const float *a, global const float *b, global float *out, float share, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < w && y < h) out[y * w + x] = mix(a[y * w + x], b[y * w + x], share);
}

kernel void to_half(global const float *in, global half *out, int n) {
  int i = get_global_id(0);
  if (i < n) vstore_half(in[i], i, out);
}

kernel void kick(global const float4 *position, global float4 *force, float stiffness) {
  size_t i = get_global_id(0);
  force[i] = -stiffness * position[i];
}

kernel void drift(global float4 *x, global const float4 *rate, float dt) {
  size_t i = get_global_id(0);
  x[i] += dt * rate[i];
}
