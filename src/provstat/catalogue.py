"""The analyses that exist, and the Python function of each."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, cast

from provstat.arguments import from_keywords
from provstat.declaration import Analysis
from provstat.result import Result

P = ParamSpec("P")

ANALYSES: dict[str, type[Analysis]] = {}


def register(declaration: Callable[P, Analysis]) -> Callable[Concatenate[Any, P], Result]:
    """List an analysis for every door, and return its function."""
    analysis = cast("type[Analysis]", declaration)
    ANALYSES[analysis.name()] = analysis

    def function(data: Any, **keywords: Any) -> Result:
        from provstat.pipeline import analyse

        return analyse(from_keywords(analysis, keywords), data)

    function.__name__ = function.__qualname__ = analysis.name()
    function.__module__ = "provstat"
    function.__doc__ = _docstring(analysis)
    function.__dict__["__signature__"] = _signature(analysis)
    return cast("Callable[Concatenate[Any, P], Result]", function)


def _docstring(analysis: type[Analysis]) -> str:
    name = analysis.name()
    lines = [
        f"    {x} ({each.type_name}): {each.help}" for x, each in analysis.parameters().items()
    ]
    return "\n".join(
        [
            analysis.description(),
            "",
            "Args:",
            "    data (DataFrame or path): The table, or a CSV, Excel or Parquet file.",
            *lines,
            "",
            "Returns:",
            "    Result: With `verdict`, `summary`, `providers`, `comparisons` and `tables`.",
            "",
            "Raises:",
            "    InputError: For bad input. The message names the cell and the remedy.",
            "",
            "Example:",
            "    >>> import provstat",
            f'    >>> synthetic = provstat.ANALYSES["{name}"].example()',
            f"    >>> result = provstat.{name}(synthetic.data, **synthetic.settings)",
            '    >>> "verdict" in result.comparisons',
            "    True",
        ]
    )


def _signature(analysis: type[Analysis]) -> inspect.Signature:
    slot = inspect.Parameter
    keywords = [
        slot(name, slot.KEYWORD_ONLY, default=slot.empty if each.required else each.default)
        for name, each in analysis.parameters().items()
    ]
    return inspect.Signature([slot("data", slot.POSITIONAL_OR_KEYWORD), *keywords])
