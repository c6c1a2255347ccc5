"""Finding the column of patients' ids. Ignoring one rates too many providers low or high."""

import re

import numpy as np

from provstat.analyses.wrscost import Wrscost
from provstat.errors import InputError, listing
from provstat.inputs.roles import given
from provstat.methods.wrscost.grouping import combinations
from provstat.tables import Table
from provstat.tables.layout.headers import words_of

_ID = r"id|identifier|key|pseudonym|hash|token"
_PATIENT = re.compile(
    r"((pseudo|anon|hashed|unique|encrypted)\w* ?)?"
    r"(patient|pat|pt|member|mbr|person|bene|beneficiary|enrollee|client|subject|mrn|nhs(?= ?n)"
    rf"|medical record)( ?({_ID}|number|num|nbr|no|code|ref|name))*"
)
_OTHER_ID = re.compile(rf"(?!.*(episode|claim)).*\b({_ID})\b.*")
_ROLES = ("provider", "label", "cost", "treatment_set", "episode", "period", "by")
_FEWEST_PATIENTS = 10  # fewer values are kinds of patient, such as inpatient


def patient_column(settings: Wrscost, table: Table) -> str | None:
    """The one that is headed as patients' ids. Any that only behaves like them is asked about."""
    if settings.independent_episodes:
        return None
    taken = {table.header(name) for role in _ROLES for name in given(settings, role)}
    words = {header: words_of(header) for header in table.headers if header not in taken}
    named = [x for x in words if _PATIENT.fullmatch(words[x]) and _could_be_patients(table, x)]
    if named and settings.rate_by == "z_paper":
        table.caution(
            f"The published test ignores that patients in '{named[0]}' may have several episodes, "
            "so it can rate too many providers low or high."
        )
        return None
    if len(named) == 1:
        table.note(
            f"'{named[0]}' was taken for the patient's id, so the test allows for several episodes "
            "of one patient. To overrule this, set `independent_episodes`."
        )
        return named[0]
    # Among claim lines, ids of many kinds repeat.
    doubtful = [] if settings.episode or settings.rate_by == "z_paper" else list(words)
    doubtful = named or [
        header
        for header in doubtful
        if _OTHER_ID.fullmatch(words[header])
        and _could_be_patients(table, header)
        and _nested_in_providers(table, header, settings.provider)
    ]
    if doubtful:
        raise InputError(
            f"{listing(doubtful, last='or')} may identify patients with several episodes, and "
            "ignoring that rates too many providers low or high. Give the column of patients' ids "
            "as `patient` or, if there is none, set `independent_episodes`."
        )
    return None


def _could_be_patients(table: Table, header: str) -> bool:
    """Many values, some of which repeat."""
    labels = table.written(header)
    values = labels.sizes()[np.array(labels.names, dtype=object) != ""]
    return len(values) >= _FEWEST_PATIENTS and bool(values.max() > 1)


def _nested_in_providers(table: Table, header: str, provider: str) -> bool:
    """Each provider has several of the values, and they mostly keep to one provider."""
    ids, providers = table.written(header), table.written(provider)
    pairs = combinations(ids.codes, providers.codes).max() + 1
    return len(ids.names) >= 2 * len(providers.names) and bool(pairs < 1.5 * len(ids.names))
