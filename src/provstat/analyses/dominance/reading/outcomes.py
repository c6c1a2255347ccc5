"""Patients' outcomes: which are binary, how they are transformed, and which cannot be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading import intervals
from provstat.analyses.dominance.reading.dataset import Names, Outcome, refuse_too_few_providers
from provstat.arguments import as_text
from provstat.errors import CodeError, InputError, counted, listing
from provstat.inputs.roles import headers
from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.regressors import Regressors
from provstat.tables import Table

_HANDFUL = 6


def read_outcomes(settings: Dominance, table: Table, names: Names) -> tuple[Floats, list[bool]]:
    """The values (K, rows) as they are, and which outcomes are binary."""
    events = names.keyed("event", settings.event)
    scores = list(map(table.header, settings.continuous))
    times = names.keyed("censored", settings.censored)
    amounts = [*names.among("counts", settings.counts), *times]
    refuse_coded_outcomes(settings, table)
    if both := [name for name in scores if name in events]:
        raise InputError(f"{listing(both)} is in both `event` and `continuous`. Choose one.")
    if both := [name for name in amounts if name in events]:
        raise InputError(f"{listing(both)} is a count or a time, so it cannot be in `event`.")
    rows, binary = [], []
    for name in names.outcomes:
        if name in amounts:
            rows.append(intervals.read_amounts(table, name, times.get(name)))
            binary.append(False)
            continue
        is_binary = name not in scores and (
            name in events or table.holds_binary(name) or not table.holds_numbers(name)
        )
        rows.append(table.binary(name, events.get(name)) if is_binary else table.numbers(name))
        binary.append(is_binary)
    return np.array(rows), binary


@dataclass(frozen=True, slots=True)
class Transformed:
    """`recorded` and `modelled` are (K, rows): after any cap, and then on the model's scales."""

    outcomes: list[Outcome]
    recorded: Floats
    modelled: Floats
    intervals: dict[int, Intervals]


def transformed(
    settings: Dominance, table: Table, names: Names, values: Floats, binary: Sequence[bool]
) -> Transformed:
    caps, logs = names.keyed("top_code", settings.top_code), names.among("log", settings.log)
    counts, times = (
        names.among("counts", settings.counts),
        names.keyed("censored", settings.censored),
    )
    found = Transformed([], values.copy(), values.copy(), {})
    for k, (name, own) in enumerate(zip(names.outcomes, values, strict=True)):
        if binary[k] and (name in caps or name in logs):
            setting = "top_code" if name in caps else "log"
            raise InputError(f"`{setting}` does not apply to '{name}', which is yes or no.")
        if name in caps and name in times:
            raise InputError(f"`top_code` does not apply to '{name}', which is censored.")
        if name in caps:
            own = found.recorded[k] = _capped(table, name, own, caps[name], whole=name in counts)
        outcome = Outcome(name, name in names.higher, binary[k])
        if name in counts or name in times:  # these are on the log scale, with or without `log`
            outcome, known = intervals.of(table, outcome, own, name in counts, times.get(name))
            own, found.intervals[k] = np.where(np.isnan(own), np.nan, known.centres), known
        elif name in logs:
            offset = _log_offset(table, name, own)
            outcome, own = replace(outcome, log_offset=offset), np.log(own + offset)
        found.outcomes.append(outcome)
        found.modelled[k] = own
    return found


def refuse_scarce(names: Names, counts: Floats) -> None:
    for name, having in zip(names.outcomes, np.count_nonzero(counts, axis=1).tolist(), strict=True):
        refuse_too_few_providers(having, f"a value of '{name}'", "Leave the outcome out.")


def refuse_constant(outcomes: Sequence[Outcome], values: Floats, provider: Ints) -> None:
    for outcome, own in zip(outcomes, values, strict=True):
        seen = ~np.isnan(own)
        own, owners = own[seen], provider[seen]
        if np.ptp(own) == 0:
            raise InputError(
                f"The outcome '{outcome.name}' is constant: it is the same for every patient "
                "analysed, so it cannot tell providers apart. Leave it out."
            )
        one_each = np.empty(owners.max() + 1)
        one_each[owners] = own
        if (own == one_each[owners]).all():
            raise InputError(
                f"The outcome '{outcome.name}' never varies within a provider, so it is not a "
                "patient's outcome. For providers' results, give `standard_errors` or `totals`."
            )


def refuse_derived(outcomes: Sequence[Outcome], values: Floats, design: Regressors) -> None:
    """An outcome that follows from the others leaves the model no error to estimate."""
    continuous = [k for k, outcome in enumerate(outcomes) if not outcome.binary]
    for place, k in enumerate(continuous):
        if _is_exact(values[k], design, values[continuous[:place]]):
            raise InputError(
                f"The outcome '{outcomes[k].name}' can be worked out exactly from the covariates "
                "and the other outcomes, as a change score can. Leave one of them out."
            )
    for k, other in permutations(range(len(outcomes)), 2):
        if outcomes[k].binary and _splits(values[k], values[other]):
            raise InputError(
                f"The outcome '{outcomes[k].name}' can be worked out exactly from "
                f"'{outcomes[other].name}'. Leave one of them out."
            )


def refuse_coded_outcomes(settings: Dominance, table: Table) -> None:
    """Patients' outcomes with a handful of values, of which the event is not known."""
    if settings.has_estimates or settings.totals or settings.measure:
        return
    named = [*settings.event, *settings.continuous, *settings.counts, *settings.censored]
    explained = set(map(table.header, named))
    problems = []
    for name in headers(settings, table, "measure"):
        plain = name in explained or table.holds_binary(name) or not table.holds_numbers(name)
        if not plain and len(codes := _few_codes(table, name)) > 1:
            problems.append(
                f"The outcome '{name}' holds only the codes {listing(codes, quote=False)}. "
                f'Give the code of the event in `event`, such as "{name}={codes[0]}", '
                "and any code for a gap in `missing`. If it is a score, list it in `continuous`, "
                "or in `counts` if it is a count."
            )
    if problems:
        raise CodeError("\n".join(problems))


def _few_codes(table: Table, name: str) -> list[str]:
    # Judged on the whole column: a small group can have few values by chance.
    values = Table.of(table.whole).peek(name)
    for some in (values[:200], values):
        levels = np.unique(some[~np.isnan(some)])
        if len(levels) > _HANDFUL or (levels % 1).any():
            return []
    return [as_text(level) for level in levels]


def _capped(table: Table, name: str, values: Floats, percentile: float, *, whole: bool) -> Floats:
    cap = np.nanpercentile(values, percentile, method="higher" if whole else "linear")
    above = counted((values > cap).sum(), "value")
    text = f"'{name}' was capped at {cap:,.6g}, percentile {percentile:g}, changing {above}."
    table.note(f"{text} Its estimates are means of the capped values.", "model")
    return np.asarray(np.minimum(values, cap))


def _log_offset(table: Table, name: str, values: Floats) -> float:
    seen = values[~np.isnan(values)]
    if seen.min() == 0 and np.mean(seen % 1 == 0) > 0.5:
        table.note(f"'{name}' has zeros, so 1 was added before taking its logarithm.", "model")
        return 1.0
    remedy = "Correct the values, or leave the outcome out of `log`."
    table.refuse(name, values <= 0, "has values with no logarithm", remedy)
    return 0.0


def _is_exact(outcome: Floats, design: Regressors, others: Floats) -> bool:
    """A sample of the rows nearly always shows that it is not."""
    rows = np.flatnonzero(~np.isnan(outcome + others.sum(axis=0)))
    terms = len(design.centres) + len(others)
    if len(rows) < terms + 2:
        return False
    for some in (rows[:: len(rows) // (500 + 2 * terms) + 1], rows):
        known = others[:, some]
        own = design[some].plus(known - known.mean(axis=1, keepdims=True))
        residuals = outcome[some] - outcome[some].mean()
        residuals -= own.predict(covariances.inverse(own.squares()) @ own.totals(residuals))
        if residuals.std() > 1e-5 * outcome[some].std():
            return False
    return True


def _splits(binary: Floats, other: Floats) -> bool:
    """Whether a cut-off on the other outcome gives the events exactly, and on enough patients."""
    for step in (len(other) // 2_000 + 1, 1):  # what overlaps in some rows overlaps in all
        events, values = binary[::step], other[::step]
        yes, no = (values[~np.isnan(values) & (events == each)] for each in (1, 0))
        if len(yes) and len(no) and yes.min() <= no.max() and yes.max() >= no.min():
            return False
    return min(len(yes), len(no)) >= 5
