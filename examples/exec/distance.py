"""A user of PyOpenCL's arrays that knows nothing of fusec. Each operator is a launch, and a temporary.

    fusec exec --sync -- python3 distance.py
"""
import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import clmath

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
x, y = (arrays.to_device(queue, np.full(1 << 20, side, np.float32)) for side in (3, 4))
for _ in range(5):
    distance = clmath.sqrt(x * x + y * y).get()
print(distance.min(), distance.max())
