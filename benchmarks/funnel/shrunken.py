"""How often estimates are called already shrunken, when they are raw and when they are not.

python -m benchmarks.funnel.shrunken
"""

import numpy as np

from benchmarks.calibration import funnel as calibration
from benchmarks.calibration.designs import Design

RAW_RUNS, SHRUNKEN_RUNS = 500, 100
RELIABILITIES = 0.1, 0.2, 0.3, 0.4, 0.5


def is_recognised(rng, design, reliability):
    """Posterior means, with their SDs. The `reliability` is that of a provider of typical size."""
    variances = (1 / reliability - 1) * design.size / design.sizes(rng)
    shares = 1 / (1 + variances)
    estimates = 50 + shares * rng.normal(design.effects(rng), np.sqrt(variances))
    columns = {"estimate": estimates, "standard_error": np.sqrt(1 - shares)}
    return calibration.indicator({"provider": range(design.providers)} | columns).shrunken


def main():
    rng = np.random.default_rng(4)
    print("Raw estimates:", ", ".join(form.__name__ for form in calibration.PUBLISHED))
    for design in calibration.NORMAL_DESIGNS:
        alarms = [
            sum(calibration.is_called_shrunken(rng, form, design) for _ in range(RAW_RUNS))
            for form in calibration.PUBLISHED
        ]
        print(f"{design.name}: {alarms} of {RAW_RUNS}", flush=True)
    print("\nShrunken estimates, at reliabilities of", *RELIABILITIES)
    for design in (Design(f"{count} providers", count) for count in (8, 20, 100, 500)):
        shares = [
            np.mean([is_recognised(rng, design, each) for _ in range(SHRUNKEN_RUNS)])
            for each in RELIABILITIES
        ]
        print(f"{design.name}:", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
