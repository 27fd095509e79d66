# Host code outside the subset leaves the kernels as a library.
import json

import pykokkos as pk


@pk.workunit
def fill(i: int, value: float, out: pk.View1D[float]):
    out[i] = value * i


if __name__ == "__main__":
    settings = {"size": 3, "value": 0.5}
    out = pk.View([settings["size"]], float)
    pk.parallel_for(settings["size"], fill, value=settings["value"], out=out)
    print(json.dumps([float(x) for x in out]))
