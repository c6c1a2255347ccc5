"""The rows of each exhibit that may be shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from provstat.errors import InputError
from provstat.methods.disclosure import Totals, protect
from provstat.pipeline.hiding.counts import (
    by_provider,
    counts_in,
    has_events,
    repeats,
    text_columns,
)
from provstat.results.exhibits import Exhibit
from provstat.results.fields import Field

# Each column of ranks, and the ranking that it refers to.
_RANKS = {"rank": "rank", "rank_low": "rank", "rank_high": "rank", "rank_at_cut": "rank_at_cut"}


@dataclass(frozen=True, slots=True)
class Hiding:
    """Both mappings go by the name of an index: provider, group, treatment_set and so on."""

    counts: dict[str, pd.DataFrame]  # in order of label, so that row order changes nothing
    labels: dict[str, set[str]]  # those to hide
    threshold: int

    @classmethod
    def of(cls, exhibits: Mapping[str, Exhibit], threshold: int) -> "Hiding":
        main = exhibits.get("providers")
        if main is None or counts_in(main).empty:
            raise InputError(
                "`hide_below` does not apply: this report has no counts of people. Leave it out."
            )
        counts = {
            each.frame.index.name: counts_in(each).sort_index()
            for each in exhibits.values()
            if each.frame.index.name and each.frame.index.is_unique
        }
        counts["provider"] = by_provider(main, exhibits.values()).sort_index()
        groups = main.frame.sort_index()[[name for name in counts if name in main.frame]]
        labels = _hidden_providers(counts["provider"], groups, threshold)
        for name, frame in counts.items():
            if name not in labels and not frame.empty:
                own = frame.to_numpy()
                labels[name] = set(frame.index[protect(own, [Totals.of(own)], threshold)])
        return cls(counts, labels, threshold)

    @property
    def providers(self) -> pd.Index:
        return self.counts["provider"].index

    @property
    def names(self) -> set[str]:
        return set().union(*self.labels.values())

    def with_blank_rows(self, exhibit: Exhibit) -> Exhibit:
        """Hidden providers go last, in order of id, because a place in a ranking is a clue."""
        hidden = self.labels["provider"]
        frame = _reranked(exhibit.frame[~exhibit.frame.index.isin(hidden)])
        frame = frame.reindex(pd.Index([*frame.index, *sorted(hidden)], name=frame.index.name))
        frame["hidden"] = frame.index.isin(hidden)
        return replace(exhibit, frame=frame, fields={**exhibit.fields, "hidden": Field("Hidden")})

    def without_rows(self, exhibit: Exhibit) -> Exhibit:
        """Here the rows go altogether, because being in a list of outliers is a clue."""
        frame, keys = exhibit.frame, text_columns(exhibit)
        rows = np.zeros(len(frame), dtype=bool)
        for key, labels in keys.items():
            names_providers = key not in self.labels and labels.dropna().isin(self.providers).all()
            rows |= labels.isin(self.labels.get("provider" if names_providers else key, ())).values
        counts = counts_in(exhibit)
        listed = self.counts.get(frame.index.name, pd.DataFrame())
        if not (has_events(exhibit) or repeats(counts, listed)):  # those are protected already
            totals = [self._totals(counts, keys[key]) for key in keys if key in self.labels]
            own = counts.to_numpy()
            rows = protect(own, totals or [Totals.of(own)], self.threshold, rows)
        if not rows.any():
            return exhibit
        caption = f"{exhibit.caption} Some rows are hidden, to protect small counts.".strip()
        return replace(exhibit, frame=_reranked(frame[~rows]), caption=caption)

    def _totals(self, counts: pd.DataFrame, labels: pd.Series) -> Totals:
        """Each label's totals, as its own list gives them or else as these rows add up."""
        codes, names = pd.factorize(labels, use_na_sentinel=False)
        listed = self.counts[labels.name].reindex(names, columns=counts.columns).to_numpy(float)
        return Totals(codes, np.fmax(listed, Totals.of(counts.to_numpy(), codes).sums))


def _reranked(frame: pd.DataFrame) -> pd.DataFrame:
    """A gap in the ranks would pin a hidden value between its two neighbours."""
    ranks = {}
    for name in frame.columns.intersection(list(_RANKS)):
        shown = np.sort(frame[_RANKS[name]].to_numpy(float))
        if np.isfinite(shown).any():
            side: Literal["left", "right"] = "right" if name == "rank_high" else "left"
            places = np.searchsorted(shown, frame[name], side) + (side == "left")
        else:  # nobody is ranked, so anybody could lie anywhere
            places = frame[name].clip(upper=len(frame))
        ranks[name] = frame[name].mask(frame[name].notna(), places)
    return frame.assign(**ranks)


def _hidden_providers(
    frame: pd.DataFrame, groups: pd.DataFrame, threshold: int
) -> dict[str, set[str]]:
    """The providers to hide, and the groups that are too small to cover for theirs."""
    counts = frame.to_numpy()
    overall = Totals.of(counts)
    subtotals = {
        name: Totals.of(counts, pd.factorize(labels, sort=True, use_na_sentinel=False)[0])
        for name, labels in groups.items()
    }
    rows = protect(counts, [*subtotals.values(), overall], threshold)
    hidden = {}
    for name, totals in subtotals.items():
        exposed = totals.expose(counts, rows, threshold)
        whole = protect(totals.sums, [Totals.of(totals.sums)], threshold, exposed)[totals.groups]
        hidden[name] = set(groups[name][whole].dropna())
        rows |= whole
    if overall.expose(counts, rows, threshold).any():
        raise InputError(
            f"Even the overall total has a count under {threshold:,}, so nothing can be shown "
            "with `hide_below`. Combine years or groups."
        )
    return hidden | {"provider": set(frame.index[rows])}
