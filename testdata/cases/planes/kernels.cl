// Stencils whose work-items each walk through a column of a grid, or along a row.
#define COLUMN const int x = get_global_id(0), y = get_global_id(1), plane = w * h; int c = y * w + x

kernel void interior(global const float *a, global float *b, int w, int h, int d) {
  COLUMN;
  if (x < 1 || y < 1 || x > w - 2 || y > h - 2) return;
  for (int z = 1; z < d - 1; z++) {
    const int i = c + z * plane;
    b[i] = 0.4f * a[i] + 0.1f * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w] + a[i - plane] + a[i + plane]);
  }
}

#define MIX(c, below, here, above) (0.4f * here + 0.15f * (a[c - (x > 0)] + a[c + (x < w - 1)] + below + above) + scale)

// The column's neighbours stay in registers, and its ends are outside the loop.
kernel void carried(global const float *a, global float *b, global const float *scales, int w, int h, int d) {
  COLUMN;
  const float scale = scales[c];
  float below, here = a[c], above = a[c + plane];
  b[c] = MIX(c, here, here, above);
  for (int z = 1; z < d - 1; z++) {
    c += plane, below = here, here = above, above = a[c + plane];
    b[c] = MIX(c, below, here, above);
  }
  c += plane;
  b[c] = MIX(c, here, above, above);
}

// What is carried starts as a constant, and is scaled on its way.
kernel void downwards(global const float *a, global float *b, int w, int h, int d) {
  COLUMN;
  float above = 3;
  for (int z = d - 1; z >= 0; z--) {
    const float here = a[c + z * plane];
    b[c + z * plane] = here - above;
    above = 0.5f * here;
  }
}

kernel void along_rows(global const float *a, global float *b, int w) {
  const int row = get_global_id(0) * w;
  for (int x = 0; x < w; x++) b[row + x] = a[row + max(x - 1, 0)] - a[row + min(x + 1, w - 1)];
}

// The trips of the rest depend on each other.
kernel void in_place(global float *a, int w, int h, int d) {
  COLUMN;
  for (int z = 1; z < d - 1; z++) a[c + z * plane] = 0.5f * (a[c + (z - 1) * plane] + a[c + (z + 1) * plane]);
}

kernel void running_sum(global const float *a, global float *b, int w, int h, int d) {
  COLUMN;
  float sum = 0;
  for (int z = 1; z < d; z++) b[c + z * plane] = sum += a[c + z * plane] - 0.5f * a[c + (z - 1) * plane];
}

kernel void old_value(global float *a, int w, int h, int d) {
  COLUMN;
  float below = a[c];
  for (int z = 1; z < d; z++) {
    const float here = a[c + z * plane];
    a[c + z * plane] = here - below, below = here;
  }
}
