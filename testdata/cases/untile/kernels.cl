// Stencils as their authors tile them, for work-groups of B x B, and grids that those may overhang.
#define B 8
#define IDS const int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1)
#define AT(x, y) a[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)]
#define FIVE(t, r, c) (t[r][c] * 0.5f + (t[r][c - 1] + t[r][c + 1] + t[r - 1][c] + t[r + 1][c]) * 0.125f)

// The items at the edges fetch the halo.
kernel void edges(global const float *a, global float *b, int w, int h) {
  IDS;
  local float t[B + 2][B + 2];
  t[ly + 1][lx + 1] = AT(x, y);
  if (lx == 0) t[ly + 1][0] = AT(x - 1, y);
  if (lx == B - 1) t[ly + 1][B + 1] = AT(x + 1, y);
  if (ly == 0) t[0][lx + 1] = AT(x, y - 1);
  if (ly == B - 1) t[B + 1][lx + 1] = AT(x, y + 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < w && y < h) b[y * w + x] = FIVE(t, ly + 1, lx + 1);
}

// The first items fetch both halos, which are zero outside the grid.
kernel void zeros(global const float *a, global float *b, int w, int h) {
  IDS;
  local float t[B + 2][B + 2];
  t[ly + 1][lx + 1] = a[y * w + x];
  if (lx == 0) {
    t[ly + 1][0] = x > 0 ? a[y * w + x - 1] : 0;
    t[ly + 1][B + 1] = x + B < w ? a[y * w + x + B] : 0;
  }
  if (ly == 0) {
    t[0][lx + 1] = y > 0 ? a[(y - 1) * w + x] : 0;
    t[B + 1][lx + 1] = y + B < h ? a[(y + B) * w + x] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  b[y * w + x] = FIVE(t, ly + 1, lx + 1);
}

// All items take turns to fill a tile that the host has sized.
kernel void turns(global const float *a, global float *b, local float *t, int w, int h) {
  IDS;
  const int side = get_local_size(0) + 2;
  for (int i = ly * B + lx; i < side * side; i += B * B)
    t[i] = AT((int)get_group_id(0) * B + i % side - 1, (int)get_group_id(1) * B + i / side - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < 3; i++) sum += t[(ly + j) * side + lx + i] * (0.02f * (3 * j + i + 1));
  if (x < w && y < h) b[y * w + x] = sum;
}

// Two loops fill it, and its rows are padded.
kernel void loops(global const float *a, global float *b, int w, int h) {
  IDS;
  local float t[B + 2][B + 3];
  for (int r = ly; r < B + 2; r += B)
    for (int c = lx; c < B + 2; c += B) t[r][c] = AT(x - lx + c - 1, y - ly + r - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < w && y < h) b[y * w + x] = FIVE(t, ly + 1, lx + 1) + 0.01f * t[ly][lx + 2];
}

// The tiles overlap, and the items at their rims only load.
kernel void rims(global const float *a, global float *b, int w, int h) {
  const int lx = get_local_id(0), ly = get_local_id(1), x = get_group_id(0) * (B - 2) + lx - 1, y = get_group_id(1) * (B - 2) + ly - 1;
  local float t[B][B];
  t[ly][lx] = AT(x, y);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lx > 0 && lx < B - 1 && ly > 0 && ly < B - 1 && x < w && y < h) b[y * w + x] = FIVE(t, ly, lx);
}

// Likewise, but what is outside the grid is not fetched, and an index into the tile stops at the grid's edge: it stays there if
// back is 0, and is mirrored if that is 1.
kernel void stops(global const float *a, global float *b, int back, int w, int h) {
  const int lx = get_local_id(0), ly = get_local_id(1), x0 = get_group_id(0) * (B - 2) - 1, y0 = get_group_id(1) * (B - 2) - 1;
  const int x = x0 + lx, y = y0 + ly;
  local float t[B][B];
  if (x >= 0 && x < w && y >= 0 && y < h) t[ly][lx] = a[y * w + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  const int left = max(-x0, 0), right = min(w - 1 - x0, B - 1), top = max(-y0, 0), bottom = min(h - 1 - y0, B - 1);
  if (lx >= max(left, 1) && lx <= min(right, B - 2) && ly >= max(top, 1) && ly <= min(bottom, B - 2))
    b[y * w + x] = 0.25f * (t[ly][lx > left ? lx - 1 : left + back] + t[ly][min(lx + 1, right)] + t[max(ly - 1, top)][lx] + t[min(ly + 1, bottom)][lx]);
}

// One tile holds the cells, and a second their differences along a row. The weights are staged too.
kernel void phases(global const float *a, global float *b, global const float *weights, int n) {
  const int l = get_local_id(0), x = get_group_id(0) * 60 + l - 2;
  local float cells[64], steps[64], weight[2];
  cells[l] = a[clamp(x, 0, n - 1)];
  if (l < 2) weight[l] = weights[l];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l > 0) steps[l] = cells[l] - cells[l - 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l >= 2 && l < 62 && x < n) b[x] = cells[l] + weight[0] * steps[l + 1] - weight[1] * steps[l];
}

// A cell is a vector.
kernel void vectors(global const float4 *a, global float4 *b, int n) {
  const int l = get_local_id(0), x = get_global_id(0);
  local float4 t[65];
  t[l + 1] = a[x];
  if (l == 0) t[0] = a[max(x - 1, 0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[x] = t[l].wzyx - t[l + 1];
}

// The rest only look like stencils.
#define LINE const int l = get_local_id(0), x = get_global_id(0); local float t[66]

kernel void halo_differs(global const float *a, global float *b, int n) {
  LINE;
  t[l + 1] = a[x];
  if (l == 0) t[0] = 2 * a[max(x - 1, 0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[x] = t[l] + t[l + 1];
}

kernel void halo_elsewhere(global const float *a, global float *b, int n) {
  LINE;
  t[l + 1] = a[x];
  if (l == 0) t[0] = a[max(x - 2, 0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[x] = t[l] + t[l + 1];
}

kernel void overwritten(global const float *a, global float *b, int n) {
  LINE;
  t[l + 1] = a[x];
  if (l == 0) t[0] = a[max(x - 1, 0)];
  if (l == 40) t[l + 1] = 7;
  barrier(CLK_LOCAL_MEM_FENCE);
  b[x] = t[l] + t[l + 1];
}

kernel void in_place(global const float *a, global float *b, int n) {
  LINE;
  t[l] = b[x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l > 0) b[x] = t[l - 1] + t[l] + a[x];
}

kernel void hands_on(global const float *a, global float *b, global float *c) {
  LINE;
  t[l + 1] = a[x];
  if (l == 0) t[0] = a[max(x - 1, 0)];
  c[x] = 3 * a[x];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  b[x] = t[l] + t[l + 1] + c[x - l + 63 - l];
}
