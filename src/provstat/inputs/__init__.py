"""Columns → what analyses talk about: providers, counts, estimates, ratings, periods, covariates.

Each rule of reading is written here once. This file imports nothing, so that help stays instant.
"""
