"""How an analysis is declared. Every door is generated from a subclass of `Analysis`."""

import inspect
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from importlib import import_module
from types import ModuleType, NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    Union,
    cast,
    get_args,
    get_origin,
)

if TYPE_CHECKING:
    import pandas as pd

    from provstat.results.findings import Findings
    from provstat.tables import Table


Means = Literal[
    "count",  # adds up over providers: events, patients, costs
    "value",  # a result that does not add up
    "measure",  # the same or, in a long table, the name of a measure
    "error",  # a standard error
    "limit",  # an end of a 95% interval
    "covariate",
    "stratum",  # tells apart a provider's rows that are never added together: periods, measures
]
Shape = Literal["one", "list", "mapping", "mapping of lists"]

GRID = "grid"
"""A report is laid out round a table of this name, and names who stands out from that."""

EVERY = ""
"""In a `list | dict` parameter, the key that holds the entries given with no key."""


@dataclass(frozen=True, slots=True)
class Role:
    """A parameter that names columns.

    `guess` is a case-blind regular expression for the headers that usually play this role, and
    `holds` is what such a column must contain. Both serve only to pre-fill a setup sheet.
    `means` is all that `inputs` needs to find totals and codes, for any analysis.
    """

    help: str
    guess: str = ""
    holds: Literal["ids", "numbers", "anything"] = "anything"
    means: Means | None = None


@dataclass(frozen=True, slots=True)
class Option:
    """A parameter that is a value. Numbers must lie within the bounds, which are inclusive."""

    help: str
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True, slots=True)
class File:
    """A parameter that names another file or, in Python, holds its content. Typed `object`."""

    help: str


@dataclass(frozen=True, slots=True)
class About:
    """What the doors need to know beyond the parameters."""

    title: str
    citation: str
    formula: tuple[str, ...]  # the roles that the formula takes by position, after the table
    shows: str  # the summary or table name that the formula gives by default
    tables: tuple[str, ...]  # the name of every table that it can give, most important first
    icon: str  # an Office imageMso name
    or_by_position: tuple[str, ...] = ()  # with none of these roles, columns count by position
    safe_figures: tuple[str, ...] = ()  # those that pool all providers, which `hide_below` may show

    @property
    def has_grid(self) -> bool:
        return GRID in self.tables


@dataclass(frozen=True, slots=True)
class Example:
    """Seeded synthetic data with a call that suits it: the demo, workbook and self-test."""

    data: "pd.DataFrame"
    settings: Mapping[str, Any]
    walkthrough: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class KnownAnswer:
    """For Self-test, a figure that owes nothing to the engine: a paper's, or one found by hand."""

    source: str
    columns: dict[str, Any]  # each row is a provider, unless there is a column "Unit"
    settings: dict[str, Any]
    figure: str  # its name in the summary
    value: float  # to two decimal places

    @property
    def example(self) -> Example:
        import pandas as pd

        frame = pd.DataFrame(self.columns)
        if "Unit" not in frame:
            frame.insert(0, "Unit", [f"U{number + 1}" for number in range(len(frame))])
        return Example(frame, {"provider": "Unit", **self.settings}, ())


@dataclass(frozen=True, slots=True)
class Parameter:
    """One field of an analysis, with its annotation taken apart."""

    name: str
    kind: Role | Option | File
    shape: Shape
    item: type  # of one value: str, int, float, bool or object
    choices: tuple[str, ...]
    keys_optional: bool
    required: bool
    default: Any
    common: bool  # declared on `Analysis` itself

    @property
    def help(self) -> str:
        return self.kind.help

    @property
    def type_name(self) -> str:
        """As a Python caller would annotate it."""
        item = " | ".join(map(repr, self.choices)) or self.item.__name__
        item = "path or DataFrame" if isinstance(self.kind, File) else item
        forms = {"one": item, "list": f"list[{item}]", "mapping": f"dict[str, {item}]"}
        form = forms.get(self.shape, f"dict[str, list[{item}]]")
        return f"list[{item}] | {form}" if self.keys_optional else form


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The settings of one call. The fields here belong to every analysis.

    A subclass is a frozen keyword-only dataclass, named as its formula is. Its docstring opens with
    the question that it answers. Each field is `Annotated[type, Role | Option | File]`, where the
    type is a value, a `Literal`, a list, a dict of values or of lists, or `list | dict`.
    """

    about: ClassVar[About]

    provider: Annotated[
        str | None,
        Role(
            "The column that identifies the provider.",
            guess=r"provider|facility|hospital|practice|physician|contract|plan|area|code|\bid\b",
            holds="ids",
        ),
    ] = None
    label: Annotated[
        str | None, Role("The column of provider names.", guess=r"name", holds="ids")
    ] = None
    by: Annotated[list[str], Role("Run once for each value of these columns.", means="stratum")] = (
        field(default_factory=list)
    )
    categorical: Annotated[
        list[str], Role("Covariates whose numbers are codes for categories.")
    ] = field(default_factory=list)
    continuous: Annotated[
        list[str], Role("Columns whose whole numbers are amounts or scores, not codes.")
    ] = field(default_factory=list)
    where: Annotated[
        dict[str, list[str]], Option("Keep only the rows with these values, as COLUMN=VALUE.")
    ] = field(default_factory=dict)
    exclude: Annotated[
        dict[str, list[str]], Option("Leave out the rows with these values, as COLUMN=VALUE.")
    ] = field(default_factory=dict)
    keep: Annotated[
        dict[str, list[str]],
        Option("Real providers that would be taken for totals or merged, as COLUMN=VALUE."),
    ] = field(default_factory=dict)
    missing: Annotated[
        dict[str, list[str]],
        Option("Codes that mean a gap, as COLUMN=CODE. COLUMN= alone says every value is real."),
    ] = field(default_factory=dict)
    sheet: Annotated[str | None, Option("The sheet that holds the data, in a workbook.")] = None
    header_rows: Annotated[
        int | None,
        Option("How many rows lie above the data, titles included. Found if left out.", 1, 100),
    ] = None
    join: Annotated[
        list[object],
        File(
            "Add the columns of another SHEET, FILE or FILE#SHEET, by id. * is every other sheet."
        ),
    ] = field(default_factory=list)
    join_on: Annotated[
        list[str], Option("The header of the ids to join by, in each spelling. Else the provider.")
    ] = field(default_factory=list)
    highlight: Annotated[list[str], Option("Providers to mark in the report, by id or name.")] = (
        field(default_factory=list)
    )
    title: Annotated[str | None, Option("The report's title, saying what was measured.")] = None
    unit: Annotated[str | None, Option("The measure's unit, such as days, for the report.")] = None
    tables: Annotated[
        list[str], Option("Tables to put in the report beyond the main ones, by name, or all.")
    ] = field(default_factory=list)
    hide_below: Annotated[
        int | None,
        Option("For publication, hide counts under this number, and all that reveals them.", 2),
    ] = None
    seed: Annotated[int, Option("The seed for anything random.", minimum=0)] = 1

    def run(self, table: "Table") -> "Findings":
        """Analyse the rows that `where`, `exclude` and `by` have left."""
        return cast("Findings", self._file("findings").findings(self, table))

    def completed(self, table: "Table") -> Self:
        """With the roles filled in that were left for the table to show."""
        return self

    def count_columns(self, table: "Table", declared: list[str]) -> list[str]:
        """The columns that add up over providers, where the declarations alone cannot say."""
        return declared

    @property
    def adds_rows(self) -> bool:
        """Whether a provider's rows of counts may be added together, rather than refused."""
        return True

    def refuse_codes(self, table: "Table") -> None:
        """Raise any CodeError of the analysis's own, so that one message can hold them all."""

    def deciding_rows(self, table: "Table") -> "Table":
        """For each row, the row whose `by` values it takes, so that related rows stay together."""
        return table

    @classmethod
    def example(cls) -> Example:
        return cast(Example, cls._file("example").example())

    @classmethod
    def known_answer(cls) -> KnownAnswer:
        return cast(KnownAnswer, cls._file("example").known_answer())

    @classmethod
    def _file(cls, name: str) -> ModuleType:
        """A file of the analysis's package, imported only now so that help stays instant."""
        return import_module(f"{cls.__module__}.{name}")

    @classmethod
    def name(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def description(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "")

    @classmethod
    def question(cls) -> str:
        return cls.description().partition("\n")[0]

    @classmethod
    def explanation(cls) -> str:
        """What follows the question, as one line."""
        return " ".join(cls.description().partition("\n")[2].split())

    @classmethod
    def parameters(cls) -> Mapping[str, Parameter]:
        """Every parameter by name: the provider, the analysis's own, then the common ones."""
        return _parameters(cast(type, cls))


@cache
def _parameters(analysis: type[Analysis]) -> dict[str, Parameter]:
    common = {each.name for each in fields(Analysis)} - {"provider"}
    parameters = {}
    for each in sorted(fields(analysis), key=lambda each: each.name in common):
        hint, kind = get_args(each.type)
        forms = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        forms = tuple(form for form in forms if form is not NoneType)
        shape, item = _shape(forms[-1])
        choices = get_args(item) if get_origin(item) is Literal else ()
        default = each.default if each.default_factory is MISSING else each.default_factory()
        parameters[each.name] = Parameter(
            name=each.name,
            kind=kind,
            shape=shape,
            item=str if choices else item,
            choices=choices,
            keys_optional=len(forms) > 1,
            required=default is MISSING,
            default=None if default is MISSING else default,
            common=each.name in common,
        )
    return parameters


def _shape(hint: Any) -> tuple[Shape, Any]:
    if get_origin(hint) is list:
        return "list", get_args(hint)[0]
    if get_origin(hint) is dict:
        inner, item = _shape(get_args(hint)[1])
        return ("mapping" if inner == "one" else "mapping of lists"), item
    return "one", hint
