# pk2cpp: --library
"""Kernels that use the functions, constants and types of a C++ header."""

import pykokkos as pk

physics = pk.include("cpp/physics.hpp")
Wall = physics.Wall


@pk.workunit
def energy(i: int, total: pk.Acc[pk.double], x: pk.View1D[pk.double]):
    stretch = physics.clamp(physics.length(x, i), 0, 2)
    total += physics.spring.energy(stretch, k=4.0) + physics.gravity * x[i]


@pk.workunit
def pull(
    i: int,
    x: pk.View1D[pk.double],
    forces: pk.View1D[pk.double],
    spring: physics.Spring,
    wall: Wall,
):
    force = spring.force(physics.length(x, i))
    if i == 0 and wall == Wall.Closed:
        bumper = physics.Spring(10 * spring.stiffness, rest_length=0.5)
        force += bumper.force(x[0])
    physics.push(forces, i, force)
