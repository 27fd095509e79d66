"""Filters and fractals."""

import math

import pk2cpp as pk

from .races import Machine, Race, workload

Image = pk.View2D[pk.float32]
Grid = pk.View2D[float]
Bytes = pk.View1D[pk.uint8]
Colours = pk.View3D[pk.uint8]


@pk.workunit
def convolve(y: int, x: int, out: Image, image: Image, weights: Image) -> None:
    radius = weights.shape[0] // 2
    value = image[y, x] - image[y, x]
    for a in range(weights.shape[0]):
        for b in range(weights.shape[1]):
            row = min(max(y + a - radius, 0), image.shape[0] - 1)
            column = min(max(x + b - radius, 0), image.shape[1] - 1)
            value += weights[a, b] * image[row, column]
    out[y, x] = value


@workload
def clamped_convolution(machine: Machine) -> Race:
    n = machine.size(2500, 8192)
    arrays = {"out": machine.zeros(n, n, dtype="float32")}
    arrays["image"] = machine.floats(n, n, dtype="float32")
    arrays["weights"] = machine.floats(5, 5, dtype="float32")
    cuda = """float value = 0;
        for (int a = 0; a < 5; ++a) for (int b = 0; b < 5; ++b)
          value += weights(a, b) * image(min(max(y + a - 2, 0), image_0 - 1),
                                         min(max(x + b - 2, 0), image_1 - 1));
        out(y, x) = value;"""
    return Race(convolve, [(0, n), (0, n)], arrays, ["out"], cuda, tolerance=1e-5)


@pk.workunit
def escape(y: int, x: int, steps: pk.View2D[pk.int32], limit: int) -> None:
    re, im = 3 * x / steps.shape[1] - 2.1, 2.4 * y / steps.shape[0] - 1.2
    a = b = 0.0
    count = 0
    while count < limit and a * a + b * b < 4:
        a, b = a * a - b * b + re, 2 * a * b + im
        count += 1
    steps[y, x] = count


@workload
def mandelbrot(machine: Machine) -> Race:
    n = machine.size(800, 6000)
    arguments = {"steps": machine.zeros(n, n, dtype="int32"), "limit": 100}
    cuda = """const double re = 3.0 * x / steps_1 - 2.1, im = 2.4 * y / steps_0 - 1.2;
        double a = 0, b = 0; int count = 0;
        for (; count < limit && a * a + b * b < 4; ++count) {
          const double next = a * a - b * b + re; b = 2 * a * b + im; a = next;
        }
        steps(y, x) = count;"""
    return Race(escape, [(0, n), (0, n)], arguments, ["steps"], cuda)


@pk.workunit
def live(y: int, x: int, new: pk.View2D[pk.uint8], cells: pk.View2D[pk.uint8]) -> None:
    count = 0
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            if dy == 0 and dx == 0:
                continue
            if 0 <= y + dy < cells.shape[0] and 0 <= x + dx < cells.shape[1]:
                count += cells[y + dy, x + dx]
    new[y, x] = 1 if count == 3 or (count == 2 and cells[y, x] == 1) else 0


@workload
def life(machine: Machine) -> Race:
    n = machine.size(3000, 16000)
    arrays = {"new": machine.zeros(n, n, dtype="uint8")}
    arrays["cells"] = machine.integers(2, n, n, dtype="uint8")
    cuda = """int count = 0;
        for (int dy = -1; dy < 2; ++dy) for (int dx = -1; dx < 2; ++dx)
          if ((dy || dx) && unsigned(y + dy) < cells_0 && unsigned(x + dx) < cells_1)
            count += cells(y + dy, x + dx);
        new(y, x) = count == 3 || (count == 2 && cells(y, x) == 1);"""
    return Race(live, [(0, n), (0, n)], arrays, ["new"], cuda)


@pk.workunit
def outline(y: int, x: int, edges: Image, image: Image) -> None:
    above, here, below = image[y - 1, :], image[y, :], image[y + 1, :]
    across = above[x + 1] - above[x - 1] + 2 * (here[x + 1] - here[x - 1])
    across += below[x + 1] - below[x - 1]
    down = below[x - 1] - above[x - 1] + 2 * (below[x] - above[x]) + below[x + 1] - above[x + 1]
    edges[y, x] = abs(across) + abs(down)


@workload
def sobel(machine: Machine) -> Race:
    n = machine.size(4000, 15_000)
    arrays = {name: machine.floats(n, n, dtype="float32") for name in ("edges", "image")}
    cuda = """const float a = image(y - 1, x - 1), b = image(y - 1, x + 1),
                    c = image(y + 1, x - 1), d = image(y + 1, x + 1);
        edges(y, x) = fabsf(b - a + 2 * (image(y, x + 1) - image(y, x - 1)) + d - c) +
                      fabsf(c - a + 2 * (image(y + 1, x) - image(y - 1, x)) + d - b);"""
    return Race(outline, [(1, n - 1), (1, n - 1)], arrays, ["edges"], cuda, tolerance=1e-5)


@pk.workunit
def shrink(y: int, x: int, small: Image, image: Image, factor: int) -> None:
    brightest = image[factor * y, factor * x]
    for a in range(factor):
        for b in range(factor):
            brightest = max(brightest, image[factor * y + a, factor * x + b])
    small[y, x] = brightest


@workload
def pooling(machine: Machine) -> Race:
    n = machine.size(1800, 7000)
    arguments = {"small": machine.zeros(n, n, dtype="float32"), "factor": 3}
    arguments["image"] = machine.floats(3 * n, 3 * n, dtype="float32")
    cuda = """float most = image(factor * y, factor * x);
        for (int a = 0; a < factor; ++a) for (int b = 0; b < factor; ++b)
          most = fmaxf(most, image(factor * y + a, factor * x + b));
        small(y, x) = most;"""
    return Race(shrink, [(0, n), (0, n)], arguments, ["small"], cuda)


@pk.workunit
def turn(y: int, x: int, out: Colours, photo: Colours, cosine: float, sine: float) -> None:
    middle = len(photo) / 2
    u = middle + cosine * (x - middle) - sine * (y - middle)
    v = middle + sine * (x - middle) + cosine * (y - middle)
    inside = 0 <= u < photo.shape[1] and 0 <= v < photo.shape[0]
    for channel in range(photo.shape[2]):
        out[y, x, channel] = photo[int(v), int(u), channel] if inside else 0


@workload
def rotation(machine: Machine) -> Race:
    n = machine.size(2200, 11_000)
    arguments = {name: machine.integers(256, n, n, 3, dtype="uint8") for name in ("out", "photo")}
    arguments |= {"cosine": 0.9887710779, "sine": 0.1494381325}
    cuda = """const double m = photo_0 / 2.0, u = m + cosine * (x - m) - sine * (y - m),
                     v = m + sine * (x - m) + cosine * (y - m);
        const bool inside = 0 <= u && u < photo_1 && 0 <= v && v < photo_0;
        for (int c = 0; c < 3; ++c) out(y, x, c) = inside ? photo(int(v), int(u), c) : 0;"""
    return Race(turn, [(0, n), (0, n)], arguments, ["out"], cuda)


@pk.workunit
def despeckle(y: int, x: int, out: Image, image: Image) -> None:
    low = min(image[y - 1, x - 1], image[y, x - 1], image[y + 1, x - 1])
    high = max(image[y - 1, x - 1], image[y, x - 1], image[y + 1, x - 1])
    for column in range(x, x + 2):
        a, b, c = image[y - 1, column], image[y, column], image[y + 1, column]
        low, high = max(low, min(a, b, c)), min(high, max(a, b, c))
    out[y, x] = min(max(image[y, x], min(low, high)), max(low, high))


@workload
def rank_filter(machine: Machine) -> Race:
    n = machine.size(3200, 14_000)
    arrays = {name: machine.floats(n, n, dtype="float32") for name in ("out", "image")}
    cuda = """float low = -1e30f, high = 1e30f;
        for (int d = -1; d < 2; ++d) {
          const float a = image(y - 1, x + d), b = image(y, x + d), c = image(y + 1, x + d);
          low = fmaxf(low, fminf(fminf(a, b), c)); high = fminf(high, fmaxf(fmaxf(a, b), c));
        }
        out(y, x) = fminf(fmaxf(image(y, x), fminf(low, high)), fmaxf(low, high));"""
    return Race(despeckle, [(1, n - 1), (1, n - 1)], arrays, ["out"], cuda)


@pk.workunit
def soften(y: int, x: int, out: Grid, image: Grid, radius: int) -> None:
    value = weights = 0.0
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            other = image[y + dy, x + dx]
            weight = math.exp(-0.2 * (dx * dx + dy * dy) - 8 * (other - image[y, x]) ** 2)
            value += weight * other
            weights += weight
    out[y, x] = value / weights


@workload
def bilateral(machine: Machine) -> Race:
    n = machine.size(400, 4000)
    arguments = {"out": machine.zeros(n, n), "image": machine.floats(n, n), "radius": 2}
    cuda = """const double own = image(y, x); double weights = 0;
        for (int a = -radius; a <= radius; ++a) for (int b = -radius; b <= radius; ++b) {
          const double o = image(y + a, x + b);
          const double w = exp(-0.2 * (a * a + b * b) - 8 * ((o - own) * (o - own)));
          total += w * o; weights += w;
        }
        out(y, x) = total / weights;"""
    return Race(soften, [(2, n - 2), (2, n - 2)], arguments, ["out"], cuda)


@pk.workunit
def smear(y: int, x: int, image: Grid, views: Grid, directions: Grid) -> None:
    value = 0.0
    for view in range(len(views)):
        place = x * directions[view, 0] + y * directions[view, 1]
        left = int(place)
        value += views[view, left] + (place - left) * (views[view, left + 1] - views[view, left])
    image[y, x] = value


@workload
def backprojection(machine: Machine) -> Race:
    n = machine.size(300, 2000)
    arrays = {"image": machine.zeros(n, n), "views": machine.floats(180, 2 * n + 2)}
    arrays["directions"] = machine.floats(180, 2)
    cuda = """for (int v = 0; v < views_0; ++v) {
          const double place = x * directions(v, 0) + y * directions(v, 1); const int left = place;
          total += views(v, left) + (place - left) * (views(v, left + 1) - views(v, left));
        }
        image(y, x) = total;"""
    return Race(smear, [(0, n), (0, n)], arrays, ["image"], cuda)


@pk.workunit
def tone(y: int, x: int, grey: pk.View2D[pk.uint8], photo: Colours, curve: Bytes) -> None:
    level = 77 * int(photo[y, x, 0]) + 150 * int(photo[y, x, 1]) + 29 * int(photo[y, x, 2])
    grey[y, x] = curve[level >> 8]


@workload
def tone_curve(machine: Machine) -> Race:
    n = machine.size(3000, 14_000)
    arrays = {"grey": machine.zeros(n, n, dtype="uint8")}
    arrays["photo"] = machine.integers(256, n, n, 3, dtype="uint8")
    arrays["curve"] = machine.integers(256, 256, dtype="uint8")
    cuda = """const int level = 77 * photo(y, x, 0) + 150 * photo(y, x, 1) + 29 * photo(y, x, 2);
        grey(y, x) = curve(level >> 8);"""
    return Race(tone, [(0, n), (0, n)], arrays, ["grey"], cuda)
