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

// One explicit step of the heat equation in three dimensions; the faces keep their values.
kernel void diffuse(global const float *in, global float *out, float rate, int w, int h, int d) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), plane = w * h, i = z * plane + y * w + x;
  if (x >= w || y >= h || z >= d) return;
  bool face = x == 0 || y == 0 || z == 0 || x == w - 1 || y == h - 1 || z == d - 1;
  out[i] = face ? in[i] : in[i] + rate * (in[i - 1] + in[i + 1] + in[i - w] + in[i + w] + in[i - plane] + in[i + plane] - 6 * in[i]);
}

// Five binomial taps along a row (dx = 1) or a column (dy = 1), with the edge repeated.
kernel void blur5(global const float *in, global float *out, int dx, int dy, int w, int h) {
  const float taps[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  float sum = 0;
  for (int k = -2; k <= 2; k++) sum += taps[k + 2] * in[clamp(y + k * dy, 0, h - 1) * w + clamp(x + k * dx, 0, w - 1)];
  out[y * w + x] = sum;
}

kernel void sharpen(global const float *image, global const float *blurred, global float *out, float amount, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = image[i] + amount * (image[i] - blurred[i]);
}

kernel void transpose(global const float *in, global float *out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < w && y < h) out[y * w + x] = in[x * h + y];
}

// A sum of harmonics: much arithmetic for each element.
kernel void harmonics(global const float *phase, global float *out, int terms, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float sum = 0;
  for (int k = 1; k <= terms; k++) sum += sin(k * phase[i]) / k;
  out[i] = sum;
}

// The mean of four elements that lie a quarter of the way round from each other.
kernel void quarters(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = 0.25f * (in[i] + in[(i + n / 4) % n] + in[(i + n / 2) % n] + in[(i + n / 4 * 3) % n]);
}

kernel void center_rows(global const float *x, global const float *sums, global float *out, int cols) {
  int c = get_global_id(0), row = get_global_id(1);
  if (c < cols) out[row * cols + c] = x[row * cols + c] - sums[row] / cols;
}
