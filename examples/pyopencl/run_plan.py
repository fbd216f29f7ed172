#!/usr/bin/env python3
"""Runs a fused graph with PyOpenCL alone.

    fusec compile graph.yaml --emit plan > plan.json
    run_plan.py plan.json DIR

Each buffer starts from DIR/NAME.npy if there is one, and is saved there afterwards.
"""
import json
import pathlib
import re
import sys
from typing import Any

import numpy as np
import pyopencl as cl

SCALARS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}


def first_contents(buffer: dict[str, Any], path: pathlib.Path) -> np.ndarray:
    dtype = SCALARS[re.sub(r"\d+$", "", buffer.get("type", "uchar"))]
    if path.exists():
        data = np.ascontiguousarray(np.load(path)).ravel()
    elif "random" in buffer or "iota" in buffer:
        sys.exit(f"{path} is needed: only fusec makes the contents that the graph file describes")
    else:
        data = np.resize(np.frombuffer(bytes.fromhex(buffer.get("contents", "00")), "u1"), buffer["bytes"]).view(dtype)
    if data.dtype != dtype or data.nbytes != buffer["bytes"]:
        sys.exit(f"{path} must hold {buffer['bytes']} bytes of {np.dtype(dtype)}")
    return data


def build(context: cl.Context, program: dict[str, Any]) -> cl.Program:
    if "link" in program:
        return cl.link_program(context, [cl.Program(context, p["source"]).compile(p["options"]) for p in program["link"]])
    return cl.Program(context, program["source"]).build(program["options"], cache_dir=False)


def main(plan_path: str, folder: str) -> None:
    plan = json.loads(pathlib.Path(plan_path).read_text(encoding="utf-8"))
    devices = [d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == plan["device"]]
    if plan["version"] > 2 or not devices:
        sys.exit(f"this needs a plan of version 1 or 2, and the device {plan['device']}")
    context = cl.Context(devices[:1])
    queue = cl.CommandQueue(context)
    programs = [build(context, p) for p in plan["programs"]]
    paths = {b["name"]: pathlib.Path(folder, b["name"] + ".npy") for b in plan["buffers"]}
    arrays = {b["name"]: first_contents(b, paths[b["name"]]) for b in plan["buffers"]}
    memory = {name: cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for name, a in arrays.items() if a.size}

    def argument(a: dict[str, Any]) -> Any:
        if "value" in a:
            return np.frombuffer(bytes.fromhex(a["value"]), "u1")
        return cl.LocalMemory(a["local"]) if "local" in a else memory.get(a.get("buffer"))

    def holds(launch: dict[str, Any]) -> bool:
        value, condition = np.empty(launch["size"], "u1"), launch["args"][0]
        cl.enqueue_copy(queue, value, argument(condition), src_offset=condition.get("offset", 0))
        return bool(value.any())

    def loop(launch: dict[str, Any]) -> None:
        for _ in range(launch.get("limit", 0)):
            if not holds(launch):
                return
            run(launch.get("body", []))
        if holds(launch):
            sys.exit(f"{launch['label']} has reached its limit on trips")

    def run(launches: list[dict[str, Any]]) -> None:
        for launch in launches:
            args, offsets = [argument(a) for a in launch["args"]], [a.get("offset", 0) for a in launch["args"]]
            if launch["kind"] == "kernel":
                kernel = cl.Kernel(programs[launch["program"]], launch["kernel"])
                kernel.set_args(*args)
                cl.enqueue_nd_range_kernel(queue, kernel, launch["global"], launch.get("local"), launch.get("offset"))
            elif launch["kind"] == "fill":
                cl.enqueue_fill_buffer(queue, args[0], args[1], offsets[0], launch["size"])
            elif launch["kind"] == "copy":
                cl.enqueue_copy(queue, args[0], args[1], byte_count=launch["size"], dst_offset=offsets[0], src_offset=offsets[1])
            elif launch["kind"] == "while":
                loop(launch)
            else:
                run(launch.get("body" if holds(launch) else "else", []))

    run(plan["launches"])
    for buffer in plan["buffers"]:
        if (name := buffer["name"]) in memory and not buffer.get("internal"):
            cl.enqueue_copy(queue, arrays[name], memory[name])
            np.save(paths[name], arrays[name])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
