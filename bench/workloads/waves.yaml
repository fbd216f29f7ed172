# A costly signal, of which each element is read four times. Fusing computes it four times over, and loses.
version: 1
params: {n: 1048576, items: (n + 255) / 256 * 256}
programs: [{file: mixed.cl}]
buffers:
  phase: {type: float, count: n, init: random}
  out: {type: float, count: n}
  signal: {type: float, count: n, internal: true}
commands:
  - {kernel: harmonics, global: items, local: 256, args: [phase, signal, 40, n]}
  - {kernel: quarters, global: items, local: 256, args: [signal, out, n]}
