"""The whole call against the peers' fits, and its growth with providers and categories."""

import time
from functools import partial

import provstat
from benchmarks.measuring import added_megabytes, report_peer, report_target, seconds
from benchmarks.midrange import peers
from benchmarks.midrange.workloads import COUNTS, case_mix, practices

OUTCOMES = {"yes/no": {"events": "died"}, "scores": {"score": "score"}}
# Laplace's approximation is a little low, and gpboost fits scores by ML where we use REML.
PEERS = {"glmm": peers.in_glmm, "gpboost": peers.in_gpboost}
AGREEMENT = 0.01


def against_peers(case, call, arguments, rivals=PEERS):
    """A row for the fastest of them. Each must find the same SD."""
    sd, times = call().summary["sd"], {}
    for name, fit in rivals.items():
        start = time.perf_counter()
        theirs = fit(*arguments)
        times[name] = time.perf_counter() - start
        if times[name] < 2:
            times[name] = seconds(partial(fit, *arguments), 3)
        print(f"{case}: SD {sd:.6f}; {name}: {theirs:.6f}, in {times[name]:.3f} s")
        assert abs(theirs / sd - 1) < AGREEMENT
    fastest = min(times, key=times.get)
    report_peer(f"MIDRANGE, {case}", seconds(call), fastest, times[fastest], target=3)


def counts():
    frames = [practices(size, 1) for size in ("paper", "tenfold")]
    call, tenfold = (partial(provstat.midrange, frame, **COUNTS) for frame in frames)
    arguments = frames[0], "events", []
    laplace = {f"{name}, Laplace": fit for name, fit in PEERS.items()}
    against_peers("counts of 7,000 providers", call, arguments, laplace)
    quadrature = {"glmm, 15 nodes": partial(peers.in_glmm, nodes=15)}
    against_peers("the same counts, against a fit as exact", call, arguments, quadrature)
    ours, lme4 = seconds(call), peers.seconds_in_lme4(frames[0])
    report_peer("MIDRANGE, the same counts", ours, "lme4, with its interval", lme4, target=30)
    # Linear growth is 10, and sorting adds a little.
    report_target("Time for ten times the providers", seconds(tenfold, 2) / ours, at_most=13)
    memory = added_megabytes(tenfold) / added_megabytes(call)
    report_target("Memory for ten times the providers", memory, at_most=13)


def patients():
    frame, covariates = case_mix(300_000, 20), [f"x{number}" for number in range(20)]
    for kind, outcome in OUTCOMES.items():
        call = partial(provstat.midrange, frame, provider="provider", covariates=covariates)
        case = f"{kind} of 300,000 patients, 1,000 providers, 20 covariates"
        against_peers(case, partial(call, **outcome), (frame, *outcome.values(), covariates))


def categories():
    frames = [case_mix(500_000, 1, number) for number in (20, 499)]
    for analysis in (provstat.midrange, provstat.funnel):
        for kind, outcome in OUTCOMES.items():
            settings = {"provider": "provider", "covariates": ["group", "x0"], **outcome}
            few, many = (partial(analysis, frame, **settings) for frame in frames)
            case = f"{analysis.__name__.upper()}, {kind}, 499 categories on 500,000 rows"
            report_target(f"{case}: time over 20's", seconds(many, 2) / seconds(few, 2), at_most=3)
            report_target(f"{case}: MB", added_megabytes(many), at_most=1000)


if __name__ == "__main__":
    counts()
    patients()
    categories()
