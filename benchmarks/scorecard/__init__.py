"""Benchmarks of SCORECARD."""
