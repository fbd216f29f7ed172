# A residual add, then RMS normalization of each row. Floor: 12 bytes an element.
version: 1
params: {rows: 16384, cols: 4096, n: rows * cols, width: (cols + 255) / 256 * 256}
programs: [{file: vector.cl}, {file: rows.cl}]
buffers:
  x: {type: float, count: n, init: random}
  residual: {type: float, count: n, init: random}
  weight: {type: float, count: cols, init: random}
  out: {type: float, count: n}
  sum: {type: float, count: n, internal: true}
  scale: {type: float, count: rows, internal: true}
commands:
  - {kernel: add, global: (n + 255) / 256 * 256, local: 256, args: [x, residual, sum, n]}
  - {kernel: row_inverse_rms, global: rows * 256, local: 256, args: [sum, scale, cols, 1.0e-6]}
  - {kernel: scale_rows_and_columns, global: [width, rows], local: [256, 1], args: [sum, scale, weight, out, cols]}
