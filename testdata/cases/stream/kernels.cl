#define X (int)get_global_id(0)
#define Y (int)get_global_id(1)
#define I (Y * w + X)
#define INNER (X > 0 && Y > 0 && X < w - 1 && Y < h - 1)

kernel void relax(global const float *a, global float *b, int w, int h) {
  if (INNER) b[I] = 0.5f * a[I] + 0.125f * (a[I - 1] + a[I + 1] + a[I - w] + a[I + w]);
}
kernel void colour(global float *u, int parity, int w, int h) {
  if (INNER && (X + Y) % 2 == parity) u[I] = 0.25f * (u[I - 1] + u[I + 1] + u[I - w] + u[I + w]);
}
kernel void sides(global float *u, int w) { u[X * w] = u[X * w + 1], u[X * w + w - 1] = -u[X * w + w - 2]; }
kernel void ends(global float *u, int w, int h) { u[X] = u[w + X], u[(h - 1) * w + X] = u[(h - 2) * w + X]; }
kernel void poke(global float *u, int at, float by) { u[at] += by; }
