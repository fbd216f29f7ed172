"""Runs one solver in one way under PyTorch or JAX, for peer_race.

    peer_worker.py torch|jax SOLVER WAY FOLDER gpu|cpu

It checks a small size against the arrays in FOLDER/in and FOLDER/out, compiles the full size, and prints a line. When it
reads a line, it has the GPU to itself, and prints its time in µs. On a CPU it stays with the small size.
"""
import pathlib
import sys
from collections.abc import Callable
from typing import Any

import numpy
from peer_solvers import SOLVERS, Arrays, Box, Buffer, Problem
from peer_timing import median_us

# The largest error, over the largest value. A product in TF32 is well outside it.
TOLERANCE = {"float32": 2e-5, "float64": 1e-12}


def inside(box: Box, shape: tuple[int, ...], arange: Callable[[int], Any]) -> Any:
    """Says which cells of a grid are in a box."""
    mask: Any = True
    for axis, (part, n) in enumerate(zip(box, shape)):
        i = arange(n).reshape((n,) + (1,) * (len(shape) - axis - 1))
        mask = (i >= part.start) & (i < part.stop) & mask
    return mask


class Torch:
    """torch.compile, with a whole run captured as one CUDA graph."""

    def __init__(self, way: str, gpu: bool) -> None:
        import torch

        torch.set_grad_enabled(False)
        torch.set_float32_matmul_precision("highest")
        self.np: Any = torch
        self.way, self.device = way, "cuda" if gpu else "cpu"

    def put(self, array: Any, box: Box, value: Any) -> Any:
        if self.way == "assign":
            array[box] = value
            return array
        margins = [m for part, n in zip(box[::-1], array.shape[::-1]) for m in (part.start, n - part.stop)]
        mask = inside(box, array.shape, lambda n: self.np.arange(n, device=array.device))
        return self.np.where(mask, self.np.nn.functional.pad(value, margins), array)

    def pad(self, array: Any, edge: bool = False) -> Any:
        return self.np.nn.functional.pad(array[None], (1, 1, 1, 1), "replicate" if edge else "constant")[0]

    def random(self, b: Buffer) -> Any:
        return (b.low + (b.high - b.low) * self.np.rand(b.shape, device=self.device)).to(getattr(self.np, b.dtype))

    def program(self, p: Problem, inputs: dict[str, Any], compiled: Callable[[Any], Any]) -> Callable[[], Arrays]:
        fixed, first = p.prepare(**inputs)
        trips = [self.np.tensor(float(t), device=self.device) for t in range(p.trips)]
        start, step = p.start, p.step
        if self.way != "unrolled":
            start, step = start and compiled(start), compiled(step)

        def run() -> Arrays:
            state = start(self, fixed) if start else first
            for trip in trips:
                state = step(self, fixed, state, trip)
            return state

        return compiled(run) if self.way == "unrolled" else run

    def results(self, p: Problem, inputs: dict[str, Any]) -> list[Any]:
        tensors = {name: self.np.from_numpy(a).to(self.device) for name, a in inputs.items()}
        return [a.cpu().numpy() for a in self.program(p, tensors, lambda f: f)()]

    def timer(self, p: Problem) -> Callable[[], float]:
        torch = self.np
        inputs = {name: self.random(b) for name, b in p.buffers.items()}
        run = self.program(p, inputs, lambda f: torch.compile(f, fullgraph=True, dynamic=False))
        if self.device == "cpu":
            run()
            return lambda: median_us(run, lambda: None)
        with torch.cuda.stream(torch.cuda.Stream()):  # a capture needs a first run on a stream of its own
            torch.cuda.synchronize()
            run()
        torch.cuda.synchronize()
        self.captured = run  # its tensors must outlive the graph
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            run()
        return lambda: median_us(graph.replay, torch.cuda.synchronize)


class Jax:
    """jax.jit of a whole run, whose state is donated."""

    def __init__(self, way: str, gpu: bool) -> None:
        import jax

        jax.config.update("jax_platforms", "cuda" if gpu else "cpu")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax: Any = jax
        self.np: Any = jax.numpy
        self.way = way

    def put(self, array: Any, box: Box, value: Any) -> Any:
        if self.way == "assign":
            return array.at[box].set(value)
        margins = [(part.start, n - part.stop) for part, n in zip(box, array.shape)]
        return self.np.where(inside(box, array.shape, lambda n: self.np.arange(n, dtype="int32")), self.np.pad(value, margins), array)

    def pad(self, array: Any, edge: bool = False) -> Any:
        return self.np.pad(array, 1, "edge" if edge else "constant")

    def program(self, p: Problem) -> Any:
        def run(fixed: Arrays, state: Arrays) -> Any:
            def step(trip: Any, state: Arrays) -> Arrays:
                return p.step(self, fixed, state, self.np.float32(trip))

            if p.start:
                state = p.start(self, fixed)
            if p.trips == 1:
                return step(0, state)
            state = self.jax.lax.fori_loop(0, p.trips, step, state, unroll=self.way == "unrolled")
            return state[:len(p.results)] if p.start else state

        return self.jax.jit(run, donate_argnums=1)

    def results(self, p: Problem, inputs: dict[str, Any]) -> list[Any]:
        return [numpy.asarray(a) for a in self.program(p)(*p.prepare(**{name: self.np.array(a) for name, a in inputs.items()}))]

    def timer(self, p: Problem) -> Callable[[], float]:
        def random(seed: int, b: Buffer) -> Any:
            return self.jax.random.uniform(self.jax.random.key(seed), b.shape, "float32", b.low, b.high).astype(b.dtype)

        fixed, state = p.prepare(**{name: random(i, b) for i, (name, b) in enumerate(p.buffers.items())})
        run, kept = self.program(p), len(state)

        def submit() -> None:
            nonlocal state
            state = run(fixed, state[:kept])

        submit()
        self.jax.block_until_ready(state)
        return lambda: median_us(submit, lambda: self.jax.block_until_ready(state))


def check(peer: Torch | Jax, p: Problem, folder: pathlib.Path) -> None:
    """Exits unless the peer computes what the graph did."""
    inputs = {name: numpy.load(folder / "in" / f"{name}.npy") for name in p.buffers}
    results = iter(peer.results(p, inputs))
    for name in p.results:
        buffer = numpy.load(folder / "out" / f"{name}.npy")
        for want in p.view(buffer.reshape(inputs[name].shape) if name in inputs else buffer):
            got = next(results).reshape(want.shape)
            error = abs(got - want).max() / abs(want).max()
            if got.dtype != want.dtype or not error <= TOLERANCE[want.dtype.name]:
                sys.exit(f"{name}, in {got.dtype}, differs from the graph's by {error:.1e} of its largest value")


def main(library: str, name: str, way: str, folder: str, device: str) -> None:
    solver, gpu = SOLVERS[name], device == "gpu"
    peer = Torch(way, gpu) if library == "torch" else Jax(way, gpu)
    check(peer, solver.problem(**solver.small), pathlib.Path(folder))
    timer = peer.timer(solver.problem(**(solver.full if gpu else solver.small)))
    print("ready", flush=True)
    input()
    print(timer(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
