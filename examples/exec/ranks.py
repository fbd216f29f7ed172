"""Heat on a grid whose rows are split over MPI's ranks. It knows nothing of fusec, and prints the same hash for any number of ranks.

    mpirun -n 2 fusec exec --strict -- python3 ranks.py [SIDE]

Each rank has DEPTH more rows on each side, so it takes DEPTH sweeps between exchanges, and those fuse. The rows that the
neighbours need are computed first, and travel while the interior is swept.
"""
import hashlib
import sys

import numpy as np
import pyopencl as cl
from mpi4py import MPI

DEPTH, ROUNDS = 4, 5
SOURCE = """
kernel void sweep(global const float *a, int from, global float *b, int to, int w, int top) {
    int x = get_global_id(0), y = get_global_id(1), i = (from + y) * w + x;
    bool fixed = x == 0 || x == w - 1 || top + y <= 0 || top + y >= w - 1;
    b[(to + y) * w + x] = fixed ? a[i] : 0.25f * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
}
"""

side = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
world = MPI.COMM_WORLD
first, end = (side * rank // world.size for rank in (world.rank, world.rank + 1))
rows, row_bytes = end - first, 4 * side
if rows <= 2 * DEPTH:
    sys.exit(f"each rank needs more than {2 * DEPTH} rows")
context = cl.create_some_context(interactive=False)
compute, transfer = cl.CommandQueue(context), cl.CommandQueue(context)
sweep = cl.Program(context, SOURCE).build().sweep
sweep.set_scalar_arg_dtypes([None, np.int32, None, np.int32, np.int32, np.int32])


def new_rows(count: int) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.READ_WRITE, count * row_bytes)


def advance(grid: cl.Buffer, start: int, count: int, into: cl.Buffer, at: int) -> cl.Event:
    """Computes some of the grid's rows as they are DEPTH sweeps later. The temporaries are released before any wait."""
    source, offset = grid, start - DEPTH
    for margin in reversed(range(DEPTH)):
        target = new_rows(count + 2 * margin) if margin else into
        done = sweep(compute, (side, count + 2 * margin), None, source, offset + 1, target, 0 if margin else at, side, first + start - DEPTH - margin)
        source, offset = target, 0
    return done


whole = np.pad(np.random.default_rng(1).random((side, side), np.float32), ((DEPTH, DEPTH), (0, 0)))
now, later = new_rows(rows + 2 * DEPTH), new_rows(rows + 2 * DEPTH)
cl.enqueue_copy(compute, now, whole[first:end + 2 * DEPTH])
edges, halos = [new_rows(DEPTH) for _ in "ud"], [np.zeros((DEPTH, side), np.float32) for _ in "ud"]
sent = np.empty((DEPTH, side), np.float32)
neighbours = [rank if 0 <= rank < world.size else MPI.PROC_NULL for rank in (world.rank - 1, world.rank + 1)]

for _ in range(ROUNDS):
    ready = [advance(now, start, DEPTH, edge, 0) for start, edge in zip((DEPTH, rows), edges)]
    compute.flush()
    advance(now, 2 * DEPTH, rows - 2 * DEPTH, later, 2 * DEPTH)
    compute.flush()
    for way in (0, 1):
        cl.enqueue_copy(transfer, sent, edges[way], wait_for=[ready[way]])
        world.Sendrecv(sent, neighbours[way], recvbuf=halos[1 - way], source=neighbours[1 - way])
    for edge, halo, own, outer in zip(edges, halos, (DEPTH, rows), (0, rows + DEPTH)):
        cl.enqueue_copy(compute, later, edge, byte_count=DEPTH * row_bytes, dst_offset=own * row_bytes)
        cl.enqueue_copy(compute, later, halo, dst_offset=outer * row_bytes)
    now, later = later, now

result = np.empty((rows + 2 * DEPTH, side), np.float32)
cl.enqueue_copy(compute, result, now)
parts = world.gather(result[DEPTH:-DEPTH])
if parts:
    print(hashlib.sha256(np.concatenate(parts).tobytes()).hexdigest()[:16])
