# An unsharp mask: a separable blur, and the image pushed away from it. Floor: 8 bytes a pixel.
version: 1
params: {w: 7680, h: 4320, gw: (w + 31) / 32 * 32, gh: (h + 7) / 8 * 8}
programs: [{file: mixed.cl}]
buffers:
  image: {type: float, count: w * h, init: random}
  out: {type: float, count: w * h}
  across: &scratch {type: float, count: w * h, internal: true}
  blurred: *scratch
commands:
  - {kernel: blur5, global: [gw, gh], local: [32, 8], args: [image, across, 1, 0, w, h]}
  - {kernel: blur5, global: [gw, gh], local: [32, 8], args: [across, blurred, 0, 1, w, h]}
  - {kernel: sharpen, global: (w * h + 255) / 256 * 256, local: 256, args: [image, blurred, out, 1.5, w * h]}
