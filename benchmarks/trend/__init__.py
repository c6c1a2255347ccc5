"""Benchmarks of TREND."""
