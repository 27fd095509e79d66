import numpy as np
import pykokkos as pk


@pk.workunit
def shapes(i: int, x: pk.View2D[float, 3], rows: pk.View2D[float]):
    x[i] = np.ones(2)
    x[i, 0] = (np.eye(2) @ x[i])[0]
    x[i, 1] = np.linalg.det(np.ones((2, 3)))
    kept = (rows[i] * 2).reshape(7, 1)
    x[i, 2] = kept[0]
