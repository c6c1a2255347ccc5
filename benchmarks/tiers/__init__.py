"""Benchmarks of TIERS."""
