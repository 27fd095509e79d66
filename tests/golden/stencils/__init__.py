"""The package that imports.py draws on."""

HALO = 1
