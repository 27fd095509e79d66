"""A serial model of PyKokkos in CPython and NumPy, with the meaning that pk2cpp promises.

It shares no code with the compiler, so it can say what the golden programs should print:

    PYTHONPATH=tests/oracle python -m oracle FILE.py [ARGS]

Teams have one thread. A variable without an annotation keeps Python's changing types.
"""
