# mypy: ignore-errors
"""The suite's DaCe program: the GEMVER operation of the extended BLAS, on a matrix of any shape."""

import dace

ROWS, COLUMNS = dace.symbol("ROWS"), dace.symbol("COLUMNS")


@dace.program
def gemver(
    matrix: dace.float64[ROWS, COLUMNS],
    left: dace.float64[2, ROWS],
    right: dace.float64[2, COLUMNS],
    weights: dace.float64[ROWS],
    shift: dace.float64[COLUMNS],
    middle: dace.float64[COLUMNS],
    product: dace.float64[ROWS],
):
    for row, column in dace.map[0:ROWS, 0:COLUMNS]:
        matrix[row, column] += left[0, row] * right[0, column] + left[1, row] * right[1, column]
    for column, row in dace.map[0:COLUMNS, 0:ROWS]:
        middle[column] += 0.25 * matrix[row, column] * weights[row]
    for column in dace.map[0:COLUMNS]:
        middle[column] += shift[column]
    for row, column in dace.map[0:ROWS, 0:COLUMNS]:
        product[row] += 0.75 * matrix[row, column] * middle[column]
