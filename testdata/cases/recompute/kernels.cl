#define I int i = get_global_id(0)
#define XY int x = get_global_id(0), y = get_global_id(1), i = y * w + x

kernel void inc(global const float *a, global float *b) { I; b[i] = a[i] * 0.75f + 1; }
kernel void smooth(global const float *a, global float *b, int n) { I; b[i] = 0.5f * a[max(i - 1, 0)] + 0.25f * a[min(i + 1, n - 1)]; }
kernel void mix_in(global const float *far, global const float *own, global float *b, int n) { I; b[i] = far[n - 1 - i] + own[i]; }
kernel void scatter(global const float *a, global float *b, int n) { I; b[i * 5 % n] = a[i]; }
kernel void gather(global const float *a, global const int *at, global float *b) { I; b[i] = a[at[i]]; }

kernel void inner(global const float *a, global float *b, float rate, int w, int h) {
  XY;
  if (x > 0 && y > 0 && x < w - 1 && y < h - 1) b[i] = rate * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
}

kernel void torus(global const float *a, global float *b, int w, int h) {
  XY;
  b[i] = a[y * w + (x + 1) % w] - 0.5f * a[(y + h - 1) % h * w + x];
}

kernel void transpose(global const float *a, global float *b, int w, int h) { XY; b[i] = a[x * h + y]; }
