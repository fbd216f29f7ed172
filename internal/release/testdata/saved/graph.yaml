version: 1
programs:
  - name: kernels
    file: graph.kernels.cl
    options: -DBIAS=2 -I.
    headers:
      scale.h: |
        #define SCALE(x) (3 * (x))
  - name: graph
    file: graph.graph.cl
buffers:
  x: {type: float, count: 64, init: graph.x.npy}
  t: {type: float, count: 64, internal: true, scope: item}
  y: {type: float, count: 64, no_init: true}
  dice: {type: int, count: 64, init: graph.dice.npy}
  turned: {type: int, count: 64, init: graph.turned.npy}
  arena: {type: int, count: 32, internal_ranges: [[16, 16]]}
  quads: {type: int4, count: 4, init: graph.quads.npy}
  given: {type: int, count: 4, init: graph.given.npy}
  noise: {type: float, count: 8, init: graph.noise.npy}
queue: explicit
commands:
  - {kernel: affine, global: 64, local: 4, args: [x, t, [1, 0.5]], id: c0} # affine (graph.yaml:19)
  - {kernel: affine, global: 64, local: 4, args: [t, y, [2, 4.0]], id: c1, after: [c0]} # affine (graph.yaml:20)
  - {kernel: transpose, global: [8, 7], offset: [0, 1], args: [dice, turned, null], id: c2} # transpose (graph.yaml:21)
  - {kind: barrier, id: c3, after: [c0, c1, c2]} # barrier (graph.yaml:22)
  - {kernel: sums, global: 64, local: 4, args: [turned, arena + 16, {local: 16}], id: c4, after: [c3]} # sums (graph.yaml:23)
  - {kind: empty, id: c5, after: [c4, c3]} # empty (graph.yaml:24)
  - {copy: arena + 16, to: arena, count: 16, id: c6, after: [c5, c3]} # copy (graph.yaml:25)
  - {kind: fence, id: c7, after: [c0, c1, c2, c3, c4, c5, c6]} # fence (graph.yaml:26)
  - {kernel: shift, global: 4, args: [quads, [0, 1, 0, -1], {load: given}], id: c8, after: [c7, c3]} # shift (graph.yaml:30)
  - {kind: barrier, id: c9, after: [c7, c3, c4, c5, c6, c8]} # barrier (graph.yaml:31)
  - {kernel: shift, global: 4, args: [quads, [1, 1, 0, -1], {load: given + 1}], id: c10, after: [c7, c9]} # shift (graph.yaml:30)
  - {kind: barrier, id: c11, after: [c7, c9, c10]} # barrier (graph.yaml:31)
  - {kernel: shift, global: 4, args: [quads, [2, 1, 0, -1], {load: given + 2}], id: c12, after: [c7, c11]} # shift (graph.yaml:30)
  - {kind: barrier, id: c13, after: [c7, c11, c12]} # barrier (graph.yaml:31)
  - {kernel: doubled, global: 16, args: [arena], id: c14, after: [c7, c13]} # doubled (graph.yaml:32)
  - {fill: y + 60, value: 9.0, count: 3, id: c15, after: [c7, c13]} # fill (graph.yaml:33)
  - {fill: turned, type: ushort, value: 1, count: 2, id: c16, after: [c7, c13]} # fill (graph.yaml:34)
  - {copy: noise, to: y, count: 8, id: c17, after: [c7, c13]} # copy (graph.yaml:35)
