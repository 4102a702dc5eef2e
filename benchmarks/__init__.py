"""Benchmarks of whole processes beside their peers. Run `python -m benchmarks --help`."""
