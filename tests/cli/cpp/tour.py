"""Uses each thing in tools.hpp, and prints what it gives."""

import numpy as np
import pykokkos as pk

tools = pk.include("tools.hpp")
Point = tools.Point
ON = tools.Mode.On
SLOTS = tools.count + 1


@pk.function
def doubled(point):
    point.scale(2)


@pk.workunit
def names(i):
    print("constants", tools.count - 4, tools.tenth, tools.half, tools.big, tools.anonymous)
    print("tables", tools.weights[i + 1], tools.TOOLS_WIDTH, len([0] * SLOTS), Point.dimensions)
    print("scopes", tools.version(), tools.deep.deeper.depth(), tools.alias.depth())
    print("global", tools.global_twice(4), tools.tools.version())


@pk.workunit
def calls(i, v):
    small: tools.Real = 1.0
    print("overloads", tools.which(i), tools.which(small), tools.which(v[0]), tools.which(i == 0))
    print("enum overloads", tools.which(tools.X), tools.which(ON), tools.real_bytes(i))
    print("defaults", tools.digits(1), tools.digits(1, 5), tools.digits(1, c=8, b=7))
    print("templates", tools.bytes(small, 2), tools.bytes(i, 2), tools.sum(1, 2.5, v[1]))
    print("results", tools.widen(1), i - tools.one(), tools.turn(1 + 2j), tools.initial("A"))
    x = 1.0
    print("references", x + tools.increment(x), x, tools.increment(v[0]), v[0])
    print("guarded", tools.either_side(3))


@pk.workunit
def types(i, v, given):
    mode = tools.toggled(tools.Mode(i))
    print("enums", mode == ON, mode != tools.Mode.Off, int(mode), mode.value, v[tools.Z] + tools.Y)
    p = Point(2)
    q = Point(y=5, x=1)
    r = Point(axis=tools.Z)
    print("construction", p.x, p.y, int(p.axis), q.x, q.y, r.x, r.y, int(r.axis))
    p.x += 1
    doubled(p)
    tools.flip(q)
    print("changes", p.x, p.y, q.x, q.y, p.dot(q), Point.unit().x, tools.corner.y)
    segment = tools.Segment(Point(1, 2), Point(3, 4))
    segment.to.scale(10)
    segment.marks[1] += 1
    print("nested", segment.to.y, segment.marks[i], segment.marks[1])
    counter = tools.Counter(5)
    print("class", counter.next(), counter.next(), tools.divide(7, 2).second, given.first)


@pk.workunit
def views(i, v, m, out):
    print("any view", tools.first(v), tools.first(v[::-1]), tools.last_of_row(m, 1))
    print("deduced", tools.second(v[::2]), tools.second(m[1]))
    print("concrete", tools.total(v), tools.total(m[1]), tools.strided(m[:, 1]), tools.corner_of(m))
    tools.store(out, 0, 7)
    tools.store_indirectly(out, 1)
    tools.copy(v, out, 2)


@pk.workunit
def teams(team, total, v):
    whole = tools.team_sum(team, v)
    if team.team_rank() == 0:
        total += whole


if __name__ == "__main__":
    v = np.zeros(4)
    m = np.zeros((2, 3))
    out = np.zeros(3)
    for k in range(4):
        v[k] = k + 1
    for k in range(6):
        m[k // 3, k % 3] = 10 * k
    pk.parallel_for(1, names)
    pk.parallel_for(1, calls, v=v)
    pk.parallel_for(1, types, v=v, given=tools.divide(9, 2))
    pk.parallel_for(1, views, v=v, m=m, out=out)
    print("written", out[0], out[1], out[2])
    print("teams", pk.parallel_reduce(pk.TeamPolicy(2, pk.AUTO), teams, v=v))
    print("host", tools.on_host(6))
