"""Workloads in libraries, beside hand-tuned Kokkos and Python peers."""
