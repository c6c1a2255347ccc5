"""The role that each column probably plays, from its header and what it holds."""

import re

from provstat.declaration import Analysis, Role
from provstat.tables import Profile, Table, describe
from provstat.tables.layout.headers import words_of


def guess_roles(
    analysis: type[Analysis], table: Table, profiles: list[Profile] | None = None
) -> dict[str, str]:
    """The role of each column that seems to have one, by header.

    A role for one column takes its best match, and a role for a list takes every match. Pass
    `profiles` if the table has already been described.
    """
    profiles = profiles or describe(table)
    roles: dict[str, str] = {}
    parameters = sorted(analysis.parameters().values(), key=lambda each: each.name != "provider")
    for parameter in parameters:
        role = parameter.kind
        if not isinstance(role, Role) or not role.guess or parameter.shape == "mapping":
            continue
        free = [each for each in profiles if each.header not in roles and _suits(each, role)]
        if parameter.name == "label":
            free = [each for each in free if _could_name(each, profiles, roles)]
        if parameter.shape == "one" and free:
            free = [max(free, key=lambda each: _merit(each, role, parameter.name))]
        roles |= {each.header: parameter.name for each in free}
    return {header: roles[header] for header in table.headers if header in roles}


def _suits(profile: Profile, role: Role) -> bool:
    spellings = (profile.header, words_of(profile.header))
    if profile.kind == "empty" or not any(re.search(role.guess, each, re.I) for each in spellings):
        return False
    if role.holds == "ids":
        whole = profile.kind == "numbers" and all(each.isdigit() for each in profile.samples)
        return profile.distinct > 1 and (whole or profile.kind == "text")
    return role.holds == "anything" or profile.kind != "text"


def _could_name(label: Profile, profiles: list[Profile], roles: dict[str, str]) -> bool:
    """A name that many providers share is that of their region or owner."""
    ids = [each for each in profiles if roles.get(each.header) == "provider"]
    return any(2 * label.distinct >= each.distinct for each in ids)


def _merit(profile: Profile, role: Role, name: str) -> tuple[float, ...]:
    header = words_of(profile.header)
    matches = [found[0] for found in re.finditer(role.guess, header, re.I)]
    covered = sum(map(len, matches)) / len(header)
    if role.holds != "ids":
        return (covered,)
    coded = bool(re.search(r"\b(id|code|number|no|ccn|npi)$", header, re.I))
    quantity = profile.kind == "numbers" and not coded and covered < 0.9
    if name == "provider":
        return (not quantity, len(matches) + coded, profile.distinct)
    return (not quantity, profile.distinct if name == "label" else covered)
