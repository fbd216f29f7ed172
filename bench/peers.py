#!/usr/bin/env python3
"""Times the workloads or the solvers under fusec, PyTorch and JAX, in one run on one GPU, and draws the results.

    peers.py run FUSEC RESULTS.json [WORKLOAD...]    needs torch and jax, with CUDA
    peers.py solvers FUSEC RESULTS.json [SOLVER...]  likewise
    peers.py check FUSEC RESULTS.json [SOLVER...]    the solvers at small sizes, on a CPU
    peers.py chart RESULTS.json CHART.svg            needs nothing

Each time is the median of seven batches, each of which is submitted and then waited for, as in fusec bench.
"""
import json
import math
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from peer_timing import median_us

MODES = ["default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"]
N, SIDE, ROWS, COLS = 1 << 26, 8192, 16384, 4096


class Workload(NamedTuple):
    """A computation in the terms that torch and jax.numpy share.

    The function takes one of those modules and the inputs. Its first results replace the first `updated` inputs.
    """

    function: Callable[..., tuple[Any, ...]]
    shapes: list[tuple[int, ...]]
    updated: int = 0


def chain(_: Any, x: Any, y: Any) -> tuple[Any, ...]:
    t = x * y
    for _step in range(3):
        t = (t + x) * y
    return (t + x,)


def adam(lib: Any, p: Any, m: Any, v: Any, g: Any) -> tuple[Any, ...]:
    m = 0.1 * g + 0.9 * m
    v = 0.001 * (g * g) + 0.999 * v
    return p - 0.001 * (m / (lib.sqrt(v) + 1e-8)), m, v


def softmax(lib: Any, x: Any) -> tuple[Any, ...]:
    e = lib.exp(x - lib.amax(x, 1)[:, None])
    return (e / e.sum(1)[:, None],)


def rmsnorm(lib: Any, x: Any, residual: Any, weight: Any) -> tuple[Any, ...]:
    s = x + residual
    return (s * (1 / lib.sqrt((s * s).mean(1) + 1e-6))[:, None] * weight,)


def cg(_: Any, x: Any, r: Any, p: Any, q: Any) -> tuple[Any, ...]:
    r = r - 0.001 * q
    return x + 0.001 * p, r, (r * r).sum()


def at(a: Any, dx: int, dy: int) -> Any:
    """The neighbours of an image's inner cells. The peers are spared the border, which fusec computes."""
    return a[1 + dy:a.shape[0] - 1 + dy, 1 + dx:a.shape[1] - 1 + dx]


def harris(_: Any, a: Any) -> tuple[Any, ...]:
    dx = (at(a, 1, -1) + 2 * at(a, 1, 0) + at(a, 1, 1)) - (at(a, -1, -1) + 2 * at(a, -1, 0) + at(a, -1, 1))
    dy = (at(a, -1, 1) + 2 * at(a, 0, 1) + at(a, 1, 1)) - (at(a, -1, -1) + 2 * at(a, 0, -1) + at(a, 1, -1))
    xx, yy, xy = (sum(at(p, i, j) for j in (-1, 0, 1) for i in (-1, 0, 1)) for p in (dx * dx, dy * dy, dx * dy))
    return (xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy),)


def jacobi(_: Any, a: Any) -> tuple[Any, ...]:
    for _sweep in range(4):
        a = 0.25 * (at(a, 0, -1) + at(a, 0, 1) + at(a, -1, 0) + at(a, 1, 0))
    return (a,)


def tiny(_: Any, state: Any, x: Any, y: Any) -> tuple[Any, ...]:
    for _step in range(100):
        state = state * y + x
    return (state,)


WORKLOADS = {
    "chain": Workload(chain, [(N,)] * 2),
    "adam": Workload(adam, [(N,)] * 4, updated=3),
    "softmax": Workload(softmax, [(ROWS, COLS)]),
    "rmsnorm": Workload(rmsnorm, [(ROWS, COLS), (ROWS, COLS), (COLS,)]),
    "cg": Workload(cg, [(N,)] * 4, updated=2),
    "harris": Workload(harris, [(SIDE, SIDE)]),
    "jacobi": Workload(jacobi, [(SIDE, SIDE)]),
    "tiny": Workload(tiny, [(1024,)] * 3, updated=1),
}


def time_torch(w: Workload, mode: str | None) -> float:
    import torch

    inputs = [torch.rand(shape, device="cuda") for shape in w.shapes]
    for tensor in inputs:  # or a CUDA graph would copy each before every run
        torch._dynamo.mark_static_address(tensor)

    def step(*args: Any) -> tuple[Any, ...]:
        results = w.function(torch, *args)
        if mode is None:  # a copy would be one more launch, which eager code need not make
            return results
        for old, new in zip(args[:w.updated], results):
            old.copy_(new)
        return results[w.updated:]

    torch._dynamo.reset()
    run = step if mode is None else torch.compile(step, mode=mode, fullgraph=True, dynamic=False)
    with torch.no_grad():
        return median_us(lambda: run(*inputs), torch.cuda.synchronize)


def time_jax(w: Workload) -> float:
    import jax

    inputs = [jax.random.uniform(jax.random.key(i), shape) for i, shape in enumerate(w.shapes)]
    run = jax.jit(lambda *args: w.function(jax.numpy, *args), donate_argnums=tuple(range(w.updated)))
    results: list[Any] = []

    def submit() -> None:
        results[:] = run(*inputs)
        inputs[:w.updated] = results[:w.updated]

    return median_us(submit, lambda: jax.block_until_ready(results))


def worker(peer: str, *names: str) -> None:
    """Prints the times of one peer. Each has a process of its own, since each wants the GPU's memory to itself."""
    times: dict[str, dict[str, float]] = {}
    for name in names:
        w = WORKLOADS[name]
        if peer == "jax":
            times[name] = {"jax": time_jax(w)}
        else:
            modes = {mode: time_torch(w, mode) for mode in MODES}
            times[name] = {"eager": time_torch(w, None), "compile": min(modes.values()), **modes}
    print(json.dumps(times))


def run_all(fusec: str, results: str, *names: str) -> None:
    names = names or tuple(WORKLOADS)

    def output(*command: str) -> str:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def peer(*args: str) -> Any:
        return json.loads(output(sys.executable, __file__, "worker", *args).splitlines()[-1])

    with tempfile.TemporaryDirectory() as cache:
        # Compiling takes far longer than timing, so a first round does it side by side. What PyTorch chose
        # by timing in that round is thrown away: it did not have the GPU to itself.
        os.environ["TORCHINDUCTOR_CACHE_DIR"], os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = cache, "1"
        with ThreadPoolExecutor(min(len(names), os.cpu_count() or 1)) as pool:
            list(pool.map(lambda name: peer("torch", name), names))
        for pattern in ("*.best_config", "fxgraph/**/*", "aotautograd/**/*"):
            for path in pathlib.Path(cache).rglob(pattern):
                if path.is_file():
                    path.unlink()
        by_torch, by_jax = peer("torch", *names), peer("jax", *names)
    table: dict[str, Any] = {"workloads": {}}
    for name in names:
        graph = pathlib.Path(__file__).parent / "workloads" / f"{name}.yaml"
        own = json.loads(output(fusec, "bench", str(graph), "--device", "gpu", "--json"))
        times = {"fusec": own["fused_us"], "unfused": own["unfused_us"], "floor": own["floor_us"], **by_torch[name], **by_jax[name]}
        table["device"], table["workloads"][name] = own["device"], {key: round(us, 1) for key, us in times.items()}
    pathlib.Path(results).write_text(json.dumps(table, indent=1) + "\n")
    print(f"{table['device']}, in µs\n\n| Workload | PyTorch eager | JAX | torch.compile | fusec | Floor | torch.compile / fusec |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, t in table["workloads"].items():
        cells = " | ".join(f"{t[key]:.0f}" for key in ("eager", "jax", "compile", "fusec", "floor"))
        print(f"| {name} | {cells} | {t['compile'] / t['fusec']:.2f} |")
    large = [t["compile"] / t["fusec"] for t in table["workloads"].values() if t["floor"] >= 1]
    if large:
        print(f"\nThe geometric mean over the {len(large)} large workloads is {statistics.geometric_mean(large):.2f}.")


def solvers(device: str, fusec: str, results: str, *names: str) -> None:
    from peer_race import race  # which needs NumPy
    from peer_solvers import SOLVERS

    if not set(names) <= set(SOLVERS):
        sys.exit(f"the solvers are {', '.join(SOLVERS)}")
    sys.exit(0 if race(fusec, results, list(names), device) else 1)


def chart(results: str, picture: str) -> None:
    """Draws each peer's speed, as a multiple of torch.compile's, or for the solvers of the better peer's."""
    table = json.loads(pathlib.Path(results).read_text())
    bars = [("eager", "PyTorch eager", "#c4c9d0"), ("jax", "JAX", "#8fb3d9"), ("compile", "torch.compile", "#59636e"), ("fusec", "fusec", "#e8590c")]
    workloads = table["workloads"]
    peers, whose = ["compile"], "torch.compile's"
    if not any("eager" in t for t in workloads.values()):
        bars, peers, whose = bars[1:], ["compile", "jax"], "the better peer's"
    unit = {name: min(t[key] for key in peers) for name, t in workloads.items()}
    top = math.ceil(max(unit[name] / t[key] for name, t in workloads.items() for key, _, _ in bars))
    left, base, height, slot, bar = 44, 290, 220, 20 + 19 * len(bars), 19
    width = left + slot * len(workloads) + 12

    def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{style}>{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{base + 30}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(left, 22, f"Speed on an {table['device']}, as a multiple of {whose}", "start", ' font-size="15" font-weight="bold"'),
    ]
    for i, (_, label, colour) in enumerate(bars):
        parts += [f'<rect x="{left + 140 * i}" y="35" width="12" height="12" fill="{colour}"/>', text(left + 140 * i + 17, 46, label, "start")]
    for tick in range(top + 1):
        y = base - height * tick / top
        parts += [f'<path d="M{left} {y:.0f}H{width - 12}" stroke="#d8dee4"/>', text(left - 6, y + 4, f"{tick} ×", "end")]
    for i, (name, t) in enumerate(workloads.items()):
        for j, (key, _, colour) in enumerate(bars):
            speed, x = unit[name] / t[key], left + slot * i + 10 + bar * j
            rise = height * speed / top
            parts.append(f'<rect x="{x}" y="{base - rise:.1f}" width="{bar - 2}" height="{rise:.1f}" fill="{colour}"/>')
            if key == "fusec":
                parts.append(text(x + bar / 2 + 3, base - rise - 5, f"{speed:.2f}"))
        parts.append(text(left + slot * (i + 0.5), base + 19, name))
    pathlib.Path(picture).write_text("\n".join(parts) + "\n</svg>\n", encoding="utf-8")


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {
        "run": run_all, "solvers": partial(solvers, "gpu"), "check": partial(solvers, "cpu"), "chart": chart, "worker": worker,
    }
    if len(sys.argv) < 4 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
