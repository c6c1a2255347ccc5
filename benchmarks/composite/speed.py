"""The whole call, with 20 imputations, against Amelia's imputation alone."""

from functools import partial
from pathlib import Path

import pandas as pd

import provstat
from benchmarks.composite.synthetic import true_groups, with_blocks, with_gaps
from benchmarks.measuring import report_peer, seconds, seconds_in_r
from tests.conftest import REAL_DATA

HOSPITALS = REAL_DATA / "cms-hospital-star-inputs-2017.csv"


def compare(case: str, data: pd.DataFrame, target: float, **settings: object) -> None:
    ours = seconds(partial(provstat.composite, data, provider=data.columns[0], **settings))
    theirs = seconds_in_r(Path(__file__).with_name("amelia.R"), data)
    report_peer(f"COMPOSITE, {case}", ours, "Amelia", theirs, target=target)


def main() -> None:
    compare("367 × 23, gaps at random", with_gaps(367, 23, 1), 1, composites=true_groups(23))
    compare("4,500 × 46, gaps in blocks", with_blocks(4500, 46, 1), 10, composites=true_groups(46))
    if not HOSPITALS.exists():
        print("The CMS hospital file is absent: set PROVSTAT_DATA to its folder.")
        return
    data = pd.read_csv(HOSPITALS)
    names = list(data)[1:]
    domains = {
        "mortality": names[:7],
        "safety": names[7:15],
        "readmission": names[15:24],
        "experience": names[24:],
    }
    compare("the CMS hospital file, 4,579 × 35", data, 10, composites=domains, lower=names[:24])


if __name__ == "__main__":
    main()
