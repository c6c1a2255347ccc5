"""The counts of people that can be read off an exhibit."""

from collections.abc import Iterable

import pandas as pd

from provstat.results.exhibits import Exhibit
from provstat.results.fields import PEOPLE, Field


def counts_in(exhibit: Exhibit) -> pd.DataFrame:
    """Wholes, their parts, and what each part leaves: 98 of 100 tells of the other two."""
    frame = exhibit.frame
    people = {
        name: each
        for name, each in exhibit.fields.items()
        if is_about_people(each) and name in frame
    }
    values = {name: frame[name].to_numpy(float, na_value=0) for name in people}
    counts = {name: values[name] for name, each in people.items() if each.quantity == PEOPLE}
    for whole in list(counts):
        parts = {name: each for name, each in people.items() if each.out_of == whole}
        shares = {
            name: values[name] * values[whole]
            for name, each in parts.items()
            if each.quantity.meaning == "share"
        }
        for name, part in (
            {name: counts[name] for name in parts if name in counts} or shares
        ).items():
            counts |= {name: part, f"not {name}": values[whole] - part}
    return pd.DataFrame(counts, index=frame.index)


def by_provider(main: Exhibit, exhibits: Iterable[Exhibit]) -> pd.DataFrame:
    """The main table's counts, and beside them each provider's events from the other tables."""
    blocks = [counts_in(main)]
    for exhibit in exhibits:
        if has_events(exhibit) and not repeats(counts := counts_in(exhibit), blocks[0]):
            if not counts.index.is_unique:  # a row for each outcome, which the next column names
                kinds = text_columns(exhibit).iloc[:, 1:2]
                for name in counts.columns.intersection(blocks[0].columns):
                    everyone = blocks[0][name].reindex(counts.index).to_numpy()
                    counts[f"{name} without it"] = everyone - counts[name].to_numpy()
                counts = counts.groupby([counts.index, kinds.iloc[:, 0].to_numpy()]).sum().unstack()
            blocks.append(counts.set_axis([f"{exhibit.title} {x}" for x in counts], axis=1))
    return pd.concat(blocks, axis=1).reindex(main.frame.index).fillna(0)


def repeats(counts: pd.DataFrame, listed: pd.DataFrame) -> bool:
    """Whether these counts are just some of those already listed, as a table of outliers has."""
    same = counts.index.is_unique and listed.reindex(counts.index, columns=counts.columns).equals(
        counts
    )
    return bool(same or counts.empty)


def has_events(exhibit: Exhibit) -> bool:
    """Whether it gives providers' counts out of a total, which their other results follow from."""
    parts = any(each.out_of for each in exhibit.fields.values())
    return parts and exhibit.frame.index.name == "provider"


def text_columns(exhibit: Exhibit) -> pd.DataFrame:
    flat = exhibit.flat()
    return flat.loc[:, [dtype.kind in "OUT" for dtype in flat.dtypes]]


def is_about_people(field: Field) -> bool:
    return field.quantity == PEOPLE or field.out_of is not None
