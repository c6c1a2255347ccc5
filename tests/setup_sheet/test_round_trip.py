import openpyxl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from provstat import ANALYSES, InputError
from provstat.arguments import from_keywords
from provstat.declaration import File, Option, Role
from provstat.setting_labels import setting_label
from provstat.setup_sheet import lists
from tests.setup_sheet.books import ROLES, SURVEY, Editing, settings_of, write_book

HEADERS = ["Id", "Age>=65", "Cost, total", 'a "b"; c', "010001", "1/2", "=1+1", "Role", "(none)"]
ROWS = [HEADERS, *([f"P{row}", *range(row, row + 80, 10)] for row in range(3, 9))]
AWKWARD = ["010001", "1/2", "=1+1", "Hull, East", "a;b", 'say "x"', "(none)", "k=v", "Zoë", "<r>x"]

texts = st.sampled_from(AWKWARD)
headers = st.sampled_from(HEADERS)


def values_of(parameter):
    kind = parameter.kind
    if isinstance(kind, Role):
        item = headers
    elif parameter.choices or parameter.item is bool:
        item = st.sampled_from(parameter.choices or [True, False])
    elif parameter.item is int:
        item = st.integers(kind.minimum or 0, kind.maximum or 10**6)
    elif parameter.item is float:
        item = st.floats(kind.minimum or 0, kind.maximum or 1e6)
    else:
        item = texts
    some = st.lists(item, min_size=1, max_size=4)
    if parameter.shape in ("one", "list"):
        return item if parameter.shape == "one" else some
    inner = item if parameter.shape == "mapping" else st.lists(item, max_size=3)
    mapping = st.dictionaries(headers | texts, inner, min_size=1, max_size=3)
    return mapping | some if parameter.keys_optional else mapping


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=list(ANALYSES))
@settings(max_examples=4, phases=[Phase.generate])
@given(data=st.data())
def test_every_setting_comes_back_as_it_was_written(tmp_path_factory, analysis, data):
    about_reading = ("sheet", "header_rows", "join_on")
    keywords = {
        name: data.draw(values_of(parameter), label=name)
        for name, parameter in analysis.parameters().items()
        if not isinstance(parameter.kind, File) and name not in about_reading
    }
    path = write_book(tmp_path_factory.mktemp("trip") / "book.xlsx", analysis, ROWS, keywords)
    # The order of a mapping's keys orders the output, and == does not see it.
    wanted, found = from_keywords(analysis, keywords), settings_of(path)
    assert found == wanted
    for name in set(keywords) - {"where", "exclude", "missing"}:
        if isinstance(keywords[name], dict):
            assert list(getattr(found, name)) == list(getattr(wanted, name))


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=list(ANALYSES))
def test_a_new_sheet_offers_every_setting(tmp_path, analysis):
    with Editing(write_book(tmp_path / "book.xlsx", analysis, SURVEY)) as book:
        labels = [cell.value for cell in book.setup["A"]]
    in_other_ways = {"where", "exclude", "missing", "sheet"}
    assert set(map(setting_label, set(analysis.parameters()) - in_other_ways)) <= set(labels)
    assert not [cell.value for row in book.setup for cell in row if "`" in str(cell.value)]
    above = range(1, labels.index("Column") + 1)
    assert sum(not book.setup.row_dimensions[row].hidden for row in above) <= 20
    for name, parameter in analysis.parameters().items():
        if parameter.required and isinstance(parameter.kind, Option):
            assert not book.setup.row_dimensions[labels.index(setting_label(name)) + 1].hidden


def test_roles_are_guessed(tmp_path):
    found = settings_of(write_book(tmp_path / "book.xlsx", ANALYSES["lottery"], SURVEY))
    assert found == from_keywords(ANALYSES["lottery"], ROLES | {"group": "Region"})


def test_what_is_typed_stays_text_and_copies_without_links(tmp_path):
    path = write_book(tmp_path / "book.xlsx", ANALYSES["lottery"], ROWS, {"highlight": "=1+1"})
    book = openpyxl.load_workbook(path)
    sheet = book.worksheets[1]
    cells = [cell for row in sheet.iter_rows(min_row=2) for cell in row]
    assert {cell.number_format for cell in cells if not cell.protection.locked} == {"@"}
    assert {cell.data_type for cell in cells if cell.value is not None} == {"s"}
    sources = [rule.formula1 for rule in sheet.data_validations.dataValidation]
    assert sources and not any("!" in source for source in sources)
    assert not book.defined_names and not sheet.tables


@pytest.mark.parametrize(
    ("text", "keyed", "pairs"),
    [
        (" 9 ;999;\n*;", False, [(None, "9"), (None, "999"), (None, "*")]),
        (
            '"Hull, East" ; 5" nail; a=b',
            False,
            [(None, "Hull, East"), (None, '5" nail'), (None, "a=b")],
        ),
        ('(None); "(none)"', False, [(None, ""), (None, "(none)")]),
        ('A = 1; "B=C"=x=y; D=; E', True, [("A", "1"), ("B=C", "x=y"), ("D", ""), (None, "E")]),
    ],
)
def test_values_in_one_cell(text, keyed, pairs):
    assert lists.split(text, keyed=keyed) == pairs


@pytest.mark.parametrize("text", ["9, 999", '"a;b', '"a" "b"'])
def test_values_that_could_be_read_two_ways_are_refused(text):
    with pytest.raises(InputError, match="quotes"):
        lists.split(text)
