"""The whole call against four separate lme4 fits, with counts, times and many categories."""

import provstat
from benchmarks.dominance import workloads
from benchmarks.measuring import added_megabytes, report_peer, report_target, seconds
from tests.conftest import REAL_DATA


def timed(data, settings, repeats=3):
    return seconds(lambda: provstat.dominance(data, **settings), repeats)


def main():
    paper = workloads.patients("paper", seed=1)
    ours, theirs = timed(paper, workloads.SETTINGS), workloads.four_lme4_fits(paper)
    case = f"DOMINANCE, {len(paper):,} patients, four outcomes and 40 covariates"
    report_peer(case, ours, "four lme4 fits with nAGQ=0", theirs, target=25)
    took = timed(workloads.with_count_and_time("paper", seed=1), workloads.COUNT_AND_TIME, 2)
    # Twice the time of version 0.1.0, which had neither and at best took a 14th as long as lme4.
    report_target("Seconds with a count and a censored time", took, at_most=2 * theirs / 14)

    megabytes = added_megabytes(lambda: provstat.dominance(paper, **workloads.SETTINGS))
    megabytes += paper.memory_usage(deep=True).sum() / 1e6
    report_target("Peak megabytes, with the table itself", megabytes, at_most=1000)
    large = timed(workloads.patients("tenfold", seed=1), workloads.SETTINGS, 1)
    report_target("Times as long with ten times the patients", large / ours, at_most=12)
    few, many = workloads.with_diagnoses(20), workloads.with_diagnoses(499)
    ratio = timed(many, workloads.DIAGNOSES, 2) / timed(few, workloads.DIAGNOSES, 2)
    report_target("Times as long, 499 categories against 20 on 500,000 rows", ratio, at_most=3)
    megabytes = added_megabytes(lambda: provstat.dominance(many, **workloads.DIAGNOSES))
    report_target("Megabytes, 499 categories", megabytes, at_most=1000)
    for name, settings in workloads.REAL_FILES.items():
        if (REAL_DATA / name).exists():
            print(f"{name}: {timed(REAL_DATA / name, settings, 2):.2f} s")


if __name__ == "__main__":
    main()
