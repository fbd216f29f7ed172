# Harris corner response. Floor: 8 bytes a pixel.
version: 1
params: {w: 8192, h: 8192, gw: (w + 31) / 32 * 32, gh: (h + 7) / 8 * 8}
programs: [{file: image.cl}]
buffers:
  image: {type: float, count: w * h, init: random}
  out: {type: float, count: w * h}
  dx: &scratch {type: float, count: w * h, internal: true}
  dy: *scratch
  xx: *scratch
  yy: *scratch
  xy: *scratch
  sxx: *scratch
  syy: *scratch
  sxy: *scratch
commands:
  - {kernel: sobel, global: [gw, gh], local: [32, 8], args: [image, dx, dy, w, h]}
  - {kernel: products, global: [gw, gh], local: [32, 8], args: [dx, dy, xx, yy, xy, w, h]}
  - {kernel: box3, global: [gw, gh], local: [32, 8], args: [xx, sxx, w, h]}
  - {kernel: box3, global: [gw, gh], local: [32, 8], args: [yy, syy, w, h]}
  - {kernel: box3, global: [gw, gh], local: [32, 8], args: [xy, sxy, w, h]}
  - {kernel: corner_response, global: [gw, gh], local: [32, 8], args: [sxx, syy, sxy, out, 0.04, w, h]}
