"""What a caller gave, checked against a declaration.

Python passes keywords. The command line, a formula's options and a setup sheet pass entries:
(name, value) pairs, with a name repeated for a list and KEY=VALUE for a mapping.
"""

import datetime
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from provstat.declaration import EVERY, Analysis, Option, Parameter
from provstat.errors import InputError, listing, suggestion

A = TypeVar("A", bound=Analysis)
Entry = tuple[str, Any]

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def from_keywords(analysis: type[A], keywords: Mapping[str, Any]) -> A:
    """The settings of a call. None stands for the default."""
    given = {}
    for name, value in keywords.items():
        parameter = parameter_named(analysis, name)
        if value is not None:
            given[parameter.name] = _shaped(parameter, value)
    for parameter in analysis.parameters().values():
        if parameter.required and given.get(parameter.name) in (None, [], {}):
            raise InputError(f"{analysis.name()} needs `{parameter.name}`. {parameter.help}")
    return analysis(**given)


def from_entries(analysis: type[A], entries: Iterable[Entry]) -> A:
    """The settings of a call. A mapping's entry is the text KEY=VALUE or a (key, value) tuple."""
    keywords: dict[str, Any] = {}
    for name, value in entries:
        parameter = parameter_named(analysis, name)
        if parameter.shape == "one":
            if keywords.setdefault(parameter.name, value) != value:
                both = listing([keywords[parameter.name], value])
                raise InputError(f"`{parameter.name}` takes one value, but was given {both}.")
        elif parameter.shape == "list":
            keywords.setdefault(parameter.name, []).append(value)
        else:
            key, item = _key_and_value(parameter, value)
            items = keywords.setdefault(parameter.name, {}).setdefault(key, [])
            if item != "":
                items.append(item)
    return from_keywords(analysis, keywords)


def to_entries(settings: Analysis) -> list[Entry]:
    """The entries that give these settings again, defaults left out."""
    entries: list[Entry] = []
    for name, parameter in settings.parameters().items():
        value = getattr(settings, name)
        if isinstance(value, list):
            entries += [(name, item) for item in value]
        elif parameter.shape != "one" and value:
            for key, items in value.items():
                entries += [
                    (name, item if key == EVERY else f"{key}={as_text(item)}")
                    for item in _listed(items) or [""]
                ]
        elif parameter.shape == "one" and _differs(value, parameter.default):
            entries.append((name, value))
    return entries


def parameter_named(analysis: type[Analysis], name: str) -> Parameter:
    """`min_episodes`, `--min-episodes` and `Min episodes` are one name."""
    parameters = analysis.parameters()
    spelling = "_".join(name.replace("-", " ").lower().split())
    if spelling not in parameters:
        advice = suggestion(spelling, parameters)
        raise InputError(f"{analysis.name()} has no setting '{name}'. {advice}")
    return parameters[spelling]


def spelled(name: str) -> str:
    """The name of a table or figure, whatever its case and spacing."""
    return "_".join(name.lower().split())


def as_text(value: object) -> str:
    """A value as a person would type it: Excel hands over 101 as 101.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _differs(value: object, default: object) -> bool:
    return value is not None and (default is None or value != default)


def _key_and_value(parameter: Parameter, entry: Any) -> tuple[str, Any]:
    if isinstance(entry, tuple):
        return entry
    key, sign, value = as_text(entry).partition("=")
    if sign:
        return key.strip(), value.strip()
    if parameter.keys_optional:
        return EVERY, key
    raise InputError(f"`{parameter.name}` takes KEY=VALUE, not '{entry}'. {parameter.help}")


def _shaped(parameter: Parameter, value: Any) -> Any:
    if parameter.item is object:
        return [*value] if isinstance(value, list | tuple) else _wrapped(parameter, value)
    if parameter.shape == "one":
        return _only(parameter, value)
    if parameter.keys_optional and isinstance(value, Mapping) and set(value) == {EVERY}:
        value = value[EVERY]
    if parameter.shape == "list" or (parameter.keys_optional and not isinstance(value, Mapping)):
        return [_item(parameter, item) for item in _listed(value)]
    if not isinstance(value, Mapping):
        raise InputError(f"`{parameter.name}` takes a mapping, not {value!r}. {parameter.help}")
    if parameter.shape == "mapping":
        return {as_text(key): _only(parameter, item) for key, item in value.items()}
    return {
        as_text(key): [_item(parameter, item) for item in _listed(items)]
        for key, items in value.items()
    }


def _wrapped(parameter: Parameter, value: object) -> object:
    return [value] if parameter.shape == "list" else value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _only(parameter: Parameter, value: Any) -> Any:
    items = _listed(value)
    if len(items) != 1:
        given = listing(items) or "none"
        raise InputError(f"`{parameter.name}` takes one value, but was given {given}.")
    return _item(parameter, items[0])


def _item(parameter: Parameter, value: Any) -> Any:
    text = as_text(value).strip()
    if parameter.choices:
        return _choice(parameter, text, {choice.lower(): choice for choice in parameter.choices})
    if parameter.item is bool:
        return _choice(parameter, text, _YES_OR_NO)
    return text if parameter.item is str else _number(parameter, text)


def _choice(parameter: Parameter, text: str, meanings: Mapping[str, Any]) -> Any:
    if text.lower() not in meanings:
        raise InputError(f"`{parameter.name}` cannot be '{text}'. {suggestion(text, meanings)}")
    return meanings[text.lower()]


def _number(parameter: Parameter, text: str) -> float:
    try:
        number = float(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    whole = parameter.item is int
    if not math.isfinite(number) or (whole and not number.is_integer()):
        wanted = "a whole number" if whole else "a number"
        raise InputError(f"`{parameter.name}` must be {wanted}, not '{text}'. {parameter.help}")
    if isinstance(parameter.kind, Option):
        minimum, maximum = parameter.kind.minimum, parameter.kind.maximum
        if minimum is not None and number < minimum:
            raise InputError(f"`{parameter.name}` must be at least {minimum:,}, not {text}.")
        if maximum is not None and number > maximum:
            raise InputError(f"`{parameter.name}` must be at most {maximum:,}, not {text}.")
    return int(number) if whole else number
