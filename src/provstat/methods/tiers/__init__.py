"""Tiers, and the chance that each provider truly belongs in each."""
