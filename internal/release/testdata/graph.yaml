version: 1
x-line: &line {global: n, local: 4}
params: {side: 8, n: side * side, bias: "max(1, 0x2)"}
programs:
  - {file: kernels.cl, name: main, options: "-DBIAS=${bias}", headers: {scale.h: "#define SCALE(x) (3 * (x))\n"}}
  - source: "kernel void doubled(global int *a) { a[get_global_id(0)] *= 2; }"
buffers:
  x: {type: float, count: n, init: iota}
  t: {type: float, count: n, internal: true, scope: item}
  y: {type: float, count: n, no_init: true}
  noise: {type: float, count: 8, init: random}
  dice: {type: int, count: n, init: {random: [1, 7]}}
  turned: {type: int, count: n, init: -1}
  arena: {type: int, count: 32, internal_ranges: [[16, 16]]}
  quads: {type: int4, count: 4, init: [1, 2, 3, 4]}
  given: {type: int, count: 4, init: given.npy}
queue: out-of-order
commands:
  - {<<: *line, kernel: affine, args: [x, t, [1, 0.5]], id: first}
  - {<<: *line, kernel: main.affine, args: [t, y, {bytes: "0200000000008040"}], after: first}
  - {kernel: transpose, global: [side, side - 1], offset: [0, 1], args: [dice, turned, null]}
  - barrier
  - {<<: *line, kernel: sums, args: [turned, arena + 16, {local: 16}], id: sums}
  - {kind: empty, id: joined, after: [sums]}
  - {copy: arena + 16, to: arena, count: 16, after: joined}
  - fence
  - repeat: 3
    as: i
    commands:
      - {kernel: shift, global: 4, args: [quads, [i, 1, 0, -1], {load: given + i}]}
      - barrier
  - {kernel: doubled, global: 16, args: [arena]}
  - {fill: y + 60, value: 9, count: 3}
  - {fill: turned, value: 1, count: 2, type: short}
  - {copy: noise, to: y}
