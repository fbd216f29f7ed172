# Five leapfrog steps of particles on springs, in float4. Floor: 64 bytes a particle.
version: 1
params: {n: 16777216, dt: 0.01}
programs: [{file: mixed.cl}]
buffers:
  position: {type: float4, count: n, init: random}
  velocity: {type: float4, count: n, init: random}
  force: {type: float4, count: n, internal: true}
commands:
  - repeat: 5
    commands:
      - {kernel: kick, global: n, args: [position, force, 3]}
      - {kernel: drift, global: n, args: [velocity, force, dt]}
      - {kernel: drift, global: n, args: [position, velocity, dt]}
