"""The parts of run_suite.py."""
