# coding: no-such-encoding
import pykokkos as pk
