"""Standardised rates, and the risk model behind expected events."""
