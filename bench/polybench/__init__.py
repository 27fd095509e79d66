"""DaCe's PolyBench programs, beside DaCe itself."""
