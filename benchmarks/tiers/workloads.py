"""TIERS on MIDRANGE's synthetic providers."""

from benchmarks.measuring import Workload
from benchmarks.midrange.workloads import COUNTS, practices

WORKLOADS = [Workload("tiers", "tiers", practices, COUNTS | {"better": "lower", "stars": 5})]
