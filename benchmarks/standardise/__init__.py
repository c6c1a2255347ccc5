"""STANDARDISE beside its peers."""
