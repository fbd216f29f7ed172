"""Times the solvers under fusec, torch.compile and JAX. All compile side by side, and then each is timed alone."""
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy
from peer_solvers import SOLVERS, Sizes

HERE = pathlib.Path(__file__).resolve().parent
COLUMNS = {"torch": "compile", "jax": "jax"}
COMPILING_SECONDS, TIMING_SECONDS = 110, 30


class Failure(Exception):
    """One program failed. The others go on."""


def fusec_on(fusec: str, device: str, command: str, name: str, sizes: Sizes, *more: str) -> str:
    graph = HERE / "solvers" / f"{SOLVERS[name].graph}.yaml"
    words = [fusec, command, str(graph), "--device", device, *(f"--set={key}={n}" for key, n in sizes.items()), *more]
    try:
        return subprocess.run(words, capture_output=True, text=True, check=True, timeout=COMPILING_SECONDS).stdout
    except subprocess.SubprocessError as error:
        raise Failure(f"{error} {getattr(error, 'stderr', '')}") from error


def write_reference(fusec: str, device: str, name: str, folder: pathlib.Path) -> None:
    """Saves small random inputs, and what the unfused graph makes of them."""
    solver, random, inputs = SOLVERS[name], numpy.random.default_rng(1), []
    (folder / "in").mkdir(parents=True)
    for buffer, b in solver.problem(**solver.small).buffers.items():
        path = folder / "in" / f"{buffer}.npy"
        numpy.save(path, random.uniform(b.low, b.high, b.shape).astype(b.dtype))
        inputs.append(f"--in={buffer}={path}")
    fusec_on(fusec, device, "run", name, solver.small, "--fuse=never", f"--out={folder / 'out'}", *inputs)


class Worker:
    """A process of peer_worker.py."""

    def __init__(self, library: str, name: str, way: str, folder: pathlib.Path, device: str) -> None:
        self.library, self.name, self.way, self.log = library, name, way, folder / f"{library}-{way}.log"
        # A process that started a compiler for each core, or took most of the GPU's memory, would starve the rest.
        env = {**os.environ, "TORCHINDUCTOR_COMPILE_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false", "OMP_NUM_THREADS": "1"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen([sys.executable, str(HERE / "peer_worker.py"), library, name, way, str(folder), device],
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True, bufsize=1, env=env)

    def line(self, seconds: float) -> str:
        assert self.process.stdout
        alarm = threading.Timer(seconds, self.process.kill)
        alarm.start()
        line: str = self.process.stdout.readline()
        alarm.cancel()
        if not line:
            raise Failure(f"exit status {self.process.wait()} (-9 if out of time): {self.log.read_text()[-1500:]}")
        return line

    def time(self) -> float:
        print(file=self.process.stdin)
        try:
            return float(self.line(TIMING_SECONDS))
        finally:
            self.process.kill()


def report(table: dict[str, Any]) -> None:
    print(f"{table.get('device', '')}, in µs\n\n| Solver | Unfused | torch.compile | JAX | fusec | Better peer / fusec |\n|---|--:|--:|--:|--:|--:|")
    speeds = []
    for name, t in table["workloads"].items():
        peers = [t[key] for key in COLUMNS.values() if key in t]
        speed = ""
        if peers and "fusec" in t:
            speeds.append(min(peers) / t["fusec"])
            speed = f"{speeds[-1]:.2f}"
        cells = " | ".join(f"{t[key]:.0f}" if key in t else "" for key in ("unfused", "compile", "jax", "fusec"))
        print(f"| {name} | {cells} | {speed} |")
    if speeds:
        print(f"\nThe geometric mean over {len(speeds)} is {statistics.geometric_mean(speeds):.2f}.")
    for what, why in table["failures"].items():
        print(f"\n{what} failed: {why}", file=sys.stderr)


def race(fusec: str, results: str, names: list[str], device: str) -> bool:
    """Writes the results after each time, and says whether nothing failed."""
    names, gpu = names or list(SOLVERS), device == "gpu"
    table: dict[str, Any] = {"workloads": {name: {} for name in names}, "failures": {}}
    sizes = {name: SOLVERS[name].full if gpu else SOLVERS[name].small for name in names}
    deadline = time.monotonic() + COMPILING_SECONDS
    workers: list[Worker] = []

    def attempt(what: str, work: Any, *args: Any) -> bool:
        try:
            work(*args)
        except (Failure, OSError, ValueError) as error:
            table["failures"][what] = str(error)
        return what not in table["failures"]

    def compile_peer(library: str, name: str, way: str, folder: pathlib.Path) -> None:
        worker = Worker(library, name, way, folder, device)
        worker.line(deadline - time.monotonic() if gpu else threading.TIMEOUT_MAX)
        workers.append(worker)

    def time_peer(w: Worker) -> None:
        us, t = round(w.time(), 1), table["workloads"][w.name]
        t[f"{w.library} {w.way}"], t[COLUMNS[w.library]] = us, min(us, t.get(COLUMNS[w.library], us))

    def time_fusec(name: str) -> None:
        own = json.loads(fusec_on(fusec, device, "bench", name, sizes[name], "--json"))
        table["device"] = own["device"]
        table["workloads"][name] |= {key: round(own[f"{field}_us"], 1) for key, field in (("fusec", "fused"), ("unfused", "unfused"), ("floor", "floor"))}

    def save() -> None:
        pathlib.Path(results).write_text(json.dumps(table, indent=1) + "\n")

    with tempfile.TemporaryDirectory() as temporary:
        folders = {name: pathlib.Path(temporary, name) for name in names}
        with ThreadPoolExecutor(2 * (os.cpu_count() or 1) if gpu else 1) as pool:
            list(pool.map(lambda name: attempt(f"{name} reference", write_reference, fusec, device, name, folders[name]), names))
            for library in COLUMNS:
                for name in names:
                    for way in SOLVERS[name].ways:
                        pool.submit(attempt, f"{name} {library} {way}", compile_peer, library, name, way, folders[name])
            for name in names:  # This fills the caches of fusec and of the driver.
                pool.submit(attempt, f"{name} first run", fusec_on, fusec, device, "run", name, sizes[name])
        for worker in workers:
            attempt(f"{worker.name} {worker.library} {worker.way}", time_peer, worker)
            save()
        for worker in workers:
            worker.process.wait()
    for name in names:
        attempt(f"{name} fusec", time_fusec, name)
        save()
    report(table)
    return not table["failures"]
