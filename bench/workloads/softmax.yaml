# Softmax of each row. Floor: 8 bytes an element.
version: 1
params: {rows: 16384, cols: 4096, width: (cols + 255) / 256 * 256}
programs: [{file: rows.cl}]
buffers:
  x: {type: float, count: rows * cols, init: random}
  out: {type: float, count: rows * cols}
  peak: {type: float, count: rows, internal: true}
  e: {type: float, count: rows * cols, internal: true}
  total: {type: float, count: rows, internal: true}
commands:
  - {kernel: row_max, global: rows * 256, local: 256, args: [x, peak, cols]}
  - {kernel: shifted_exp, global: [width, rows], local: [256, 1], args: [x, peak, e, cols]}
  - {kernel: row_sum, global: rows * 256, local: 256, args: [e, total, cols]}
  - {kernel: divide_rows, global: [width, rows], local: [256, 1], args: [e, total, out, cols]}
