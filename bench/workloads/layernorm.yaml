# Each row is centred, divided by its deviation, and weighted. Floor: 8 bytes an element.
version: 1
params: {rows: 65536, cols: 1000, width: (cols + 255) / 256 * 256}
programs: [{file: mixed.cl}, {file: rows.cl}]
buffers:
  x: {type: float, count: rows * cols, init: random}
  weight: {type: float, count: cols, init: random}
  out: {type: float, count: rows * cols}
  sums: {type: float, count: rows, internal: true}
  centred: {type: float, count: rows * cols, internal: true}
  scale: {type: float, count: rows, internal: true}
commands:
  - {kernel: row_sum, global: rows * 256, local: 256, args: [x, sums, cols]}
  - {kernel: center_rows, global: [width, rows], local: [256, 1], args: [x, sums, centred, cols]}
  - {kernel: row_inverse_rms, global: rows * 256, local: 256, args: [centred, scale, cols, 1.0e-5]}
  - {kernel: scale_rows_and_columns, global: [width, rows], local: [256, 1], args: [centred, scale, weight, out, cols]}
