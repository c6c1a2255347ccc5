"""Stacks of small matrices, scores of covariance matrices, and normal distributions."""
