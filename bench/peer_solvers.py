"""The solvers of bench/solvers as array programs, each written once for PyTorch and JAX."""
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

Arrays = tuple[Any, ...]
Box = tuple[slice, ...]
Sizes = dict[str, int]


class Library(Protocol):
    """What PyTorch and JAX spell differently. The rest is in np, which is torch or jax.numpy."""

    np: Any

    def put(self, array: Any, box: Box, value: Any) -> Any:
        """The array with a box replaced. The old array must not be used again."""

    def pad(self, array: Any, edge: bool = False) -> Any:
        """The grid in a ring of zeros, or of its edge's values."""


class Buffer(NamedTuple):
    """A buffer of the graph, with the range of its random contents."""

    shape: tuple[int, ...]
    low: float = 0
    high: float = 1
    dtype: str = "float32"


class Problem(NamedTuple):
    """A solver at one size: state = start(fixed), if there is a start, and then state = step(fixed, state, trip) for each trip.

    Neither prepare, which lays the buffers out as (fixed, state), nor results, which picks what to compare, is timed.
    """

    buffers: dict[str, Buffer]
    prepare: Callable[..., tuple[Arrays, Arrays]]
    step: Callable[[Library, Arrays, Arrays, Any], Arrays]
    results: tuple[str, ...]  # the buffers that the first arrays of the state stand for
    trips: int = 1
    start: Callable[[Library, Arrays], Arrays] | None = None
    view: Callable[[Any], Arrays] = lambda buffer: (buffer,)  # those arrays, from such a buffer


def inner(a: Any, *by: int) -> Any:
    """The inner cells of a grid, moved along each axis."""
    return a[tuple(slice(1 + d, n - 1 + d) for n, d in zip(a.shape, by or (0,) * a.ndim))]


def around(a: Any) -> Any:
    """The sum of each inner cell's nearest neighbours."""
    first, *rest = (inner(a, *(d * (i == axis) for i in range(a.ndim))) for axis in range(a.ndim) for d in (-1, 1))
    return sum(rest, first)


def put_inner(lib: Library, a: Any, value: Any) -> Any:
    return lib.put(a, tuple(slice(1, n - 1) for n in a.shape), value)


def sweeps(w: int, h: int, pairs: int) -> Problem:
    def step(lib: Library, _: Arrays, state: Arrays, _trip: Any) -> Arrays:
        grid, other = state
        other = put_inner(lib, other, 0.25 * around(grid))
        return put_inner(lib, grid, 0.25 * around(other)), other

    return Problem({"grid": Buffer((h, w))}, lambda grid: ((), (grid, grid + 0)), step, ("grid",), pairs)


def heat3d(w: int, h: int, d: int, pairs: int) -> Problem:
    def diffuse(a: Any) -> Any:
        return inner(a) + 0.1 * (around(a) - 6 * inner(a))

    def step(lib: Library, _: Arrays, state: Arrays, _trip: Any) -> Arrays:
        even, odd = state
        odd = put_inner(lib, odd, diffuse(even))
        return put_inner(lib, even, diffuse(odd)), odd

    grid = Buffer((d, h, w))
    return Problem({"even": grid, "odd": grid}, lambda even, odd: ((), (even, odd)), step, ("even", "odd"), pairs)


def yee(w: int, h: int, steps: int) -> Problem:
    most, source = (slice(0, h - 1), slice(0, w - 1)), (slice(h // 2, h // 2 + 1), slice(w // 2, w // 2 + 1))

    def step(lib: Library, _: Arrays, state: Arrays, trip: Any) -> Arrays:
        ez, hx, hy = state
        hx = lib.put(hx, most, hx[most] - 0.5 * (ez[1:, :-1] - ez[most]))
        hy = lib.put(hy, most, hy[most] + 0.5 * (ez[:-1, 1:] - ez[most]))
        ez = put_inner(lib, ez, inner(ez) + 0.5 * ((inner(hy) - inner(hy, 0, -1)) - (inner(hx) - inner(hx, -1, 0))))
        return lib.put(ez, source, ez[source] + 0.125 * trip), hx, hy

    fields = ("ez", "hx", "hy")
    return Problem(dict.fromkeys(fields, Buffer((h, w))), lambda ez, hx, hy: ((), (ez, hx, hy)), step, fields, steps)


def advect(w: int, h: int, steps: int) -> Problem:
    """The ghost cells are padding here, and are not kept."""

    def step(lib: Library, fixed: Arrays, state: Arrays, _trip: Any) -> Arrays:
        (vx, vy), u = fixed, lib.pad(state[0], edge=True)

        def flux(v: Any, dy: int, dx: int, beyond: int) -> Any:
            speed = inner(v, beyond * dy, beyond * dx)
            return speed * lib.np.where(speed > 0, inner(u, (beyond - 1) * dy, (beyond - 1) * dx), inner(u, beyond * dy, beyond * dx))

        return (state[0] - 0.001 * ((flux(vx, 0, 1, 1) - flux(vx, 0, 1, 0)) + (flux(vy, 1, 0, 1) - flux(vy, 1, 0, 0))),)

    shape = (h + 2, w + 2)
    buffers = {"u": Buffer(shape, 0, 1, "float64"), "vx": Buffer(shape, -1, 1, "float64"), "vy": Buffer(shape, -1, 1, "float64")}
    return Problem(buffers, lambda u, vx, vy: ((vx, vy), (inner(u) + 0,)), step, ("u",), steps, view=lambda u: (inner(u),))


def lattice(w: int, h: int, steps: int) -> Problem:
    """Each direction's plane is an array of its own."""
    dx, dy = (0, 1, 0, -1, 0, 1, -1, -1, 1), (0, 0, 1, 0, -1, 1, 1, -1, -1)
    opposite, weight = (0, 3, 4, 1, 2, 7, 8, 5, 6), (4 / 9,) + (1 / 9,) * 4 + (1 / 36,) * 4

    def step(lib: Library, fixed: Arrays, state: Arrays, _trip: Any) -> Arrays:
        moved = [lib.np.roll(state[q], (dy[q], dx[q]), (0, 1)) for q in range(9)]
        mass = sum(moved)
        ux, uy = (sum(moved[q] * d[q] for q in range(9) if d[q]) / mass for d in (dx, dy))

        def collided(q: int) -> Any:
            along = 3 * (dx[q] * ux + dy[q] * uy)
            rest = weight[q] * mass * (1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy))
            return moved[q] + 1.2 * (rest - moved[q])

        return tuple(lib.np.where(fixed[0] != 0, collided(q), moved[opposite[q]]) for q in range(9))

    buffers = {"f": Buffer((9, h, w), 0.1, 0.12), "fluid": Buffer((h, w), 0, 128, "uint8")}
    return Problem(buffers, lambda f, fluid: ((fluid,), tuple(plane + 0 for plane in f)), step, ("f",), steps, view=tuple)


def poisson(side: int, iterations: int) -> Problem:
    def start(lib: Library, fixed: Arrays) -> Arrays:
        (b,) = fixed
        return lib.np.zeros_like(b), (b * b).sum(), b + 0, b + 0

    def step(lib: Library, _: Arrays, state: Arrays, _trip: Any) -> Arrays:
        x, norm, r, p = state
        q = 4 * p - around(lib.pad(p))
        alpha = norm / (p * q).sum()
        r = r - alpha * q
        following = (r * r).sum()
        return x + alpha * p, following, r, r + following / norm * p

    return Problem({"b": Buffer((side, side), dtype="float64")}, lambda b: ((b,), ()), step, ("x", "norm"), iterations, start)


def multigrid(n0: int) -> Problem:
    def smooth(lib: Library, u: Any, f: Any, times: int) -> Any:
        for _ in range(times):
            u = lib.pad(0.2 * inner(u) + 0.2 * (around(u) + inner(f)))
        return u

    def cycle(lib: Library, u: Any, f: Any, below: int) -> Any:
        if below == 0:
            return smooth(lib, u, f, 20)
        u, half = smooth(lib, u, f, 2), u.shape[0] // 2
        r = lib.pad(inner(f) - (4 * inner(u) - around(u)))
        coarse = r[::2, ::2] + r[::2, 1::2] + r[1::2, ::2] + r[1::2, 1::2]
        error = cycle(lib, lib.np.zeros_like(coarse), coarse, below - 1)
        return smooth(lib, (u.reshape(half, 2, half, 2) + error[:, None, :, None]).reshape(u.shape), f, 2)

    def step(lib: Library, fixed: Arrays, state: Arrays, _trip: Any) -> Arrays:
        return (cycle(lib, state[0], fixed[0], 7),)

    return Problem({"u0": Buffer((n0, n0)), "f0": Buffer((n0, n0))}, lambda u0, f0: ((f0,), (u0,)), step, ("u0",))


def mlp(rows: int, width: int, hidden: int) -> Problem:
    def step(_lib: Library, fixed: Arrays, _: Arrays, _trip: Any) -> Arrays:
        x, w1, b1, w2, b2 = fixed
        return ((x @ w1 + b1).clip(min=0) @ w2 + b2,)

    buffers = {"x": Buffer((rows, width), -1), "w1": Buffer((width, hidden), -1), "b1": Buffer((hidden,)),
               "w2": Buffer((hidden, width), -1), "b2": Buffer((width,))}
    return Problem(buffers, lambda **inputs: (tuple(inputs.values()), ()), step, ("out",))


def normal(rows: int, columns: int) -> Problem:
    def step(_lib: Library, fixed: Arrays, _: Arrays, _trip: Any) -> Arrays:
        a, x = fixed
        return ((a @ x) @ a,)

    return Problem({"a": Buffer((rows, columns), -1), "x": Buffer((columns,))}, lambda a, x: ((a, x), ()), step, ("y",))


class Solver(NamedTuple):
    """A graph file and its peer, with the parameters that both are timed at, and those that they are compared at.

    Each way is timed, and the best counts:

        assign      boxes are assigned to, and the compiler gets one trip
        select      boxes are replaced by a choice between the old and the new, and the compiler gets one trip
        unrolled    as select, and the compiler gets all trips
    """

    graph: str
    problem: Callable[..., Problem]
    full: Sizes
    small: Sizes
    ways: tuple[str, ...] = ("assign",)


SOLVERS = {
    "sweeps": Solver("sweeps", sweeps, {"w": 8192, "h": 8192, "pairs": 24}, {"w": 103, "h": 57, "pairs": 3}, ("assign", "select")),
    "yee": Solver("yee", yee, {"w": 8192, "h": 4096, "steps": 12}, {"w": 103, "h": 57, "steps": 5}, ("assign", "select")),
    "heat3d": Solver("heat3d", heat3d, {"w": 512, "h": 512, "d": 256, "pairs": 6}, {"w": 37, "h": 21, "d": 12, "pairs": 2}, ("assign", "select")),
    "multigrid": Solver("multigrid", multigrid, {"n0": 4096}, {"n0": 512}),
    "advect": Solver("advect", advect, {"w": 4096, "h": 4096, "steps": 8}, {"w": 103, "h": 57, "steps": 3}, ("assign", "unrolled")),
    "lattice": Solver("lattice", lattice, {"w": 4096, "h": 2048, "steps": 8}, {"w": 103, "h": 57, "steps": 3}),
    "poisson": Solver("poisson", poisson, {"side": 4096, "iterations": 20}, {"side": 67, "iterations": 4}, ("assign", "unrolled")),
    "poisson-128": Solver("poisson", poisson, {"side": 128, "iterations": 20}, {"side": 67, "iterations": 4}, ("assign", "unrolled")),
    "mlp": Solver("mlp", mlp, {"rows": 4096, "width": 1024, "hidden": 4096}, {"rows": 67, "width": 100, "hidden": 211}),
    "normal": Solver("normal", normal, {"rows": 16384, "columns": 16384}, {"rows": 301, "columns": 517}),
}
