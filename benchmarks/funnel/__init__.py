"""Benchmarks of FUNNEL."""
