"""FUNNEL on MIDRANGE's synthetic providers and patients."""

from benchmarks.measuring import Workload
from benchmarks.midrange.workloads import COUNTS, patients, practices

_ADJUSTED = {"provider": "provider", "events": "died", "covariates": ["age", "band"]}

WORKLOADS = [
    Workload("funnel", "funnel", practices, COUNTS),
    Workload("funnel, adjusted patients", "funnel", patients, _ADJUSTED),
]
