"""Each analysis's formula, through the add-in's VBA, against its Python function."""

import re

import pytest
import vba_reference

import provstat
from provstat_addin.formulas.wrappers import argument_help, formula_name
from tests.addin.harness import ADDIN, CellError
from tests.addin.harness.formulas import assert_same_table, formula_for

every_analysis = pytest.mark.parametrize(
    "analysis", provstat.ANALYSES.values(), ids=list(provstat.ANALYSES)
)


@every_analysis
def test_the_formula_agrees_with_python_on_the_example(excel, analysis):
    example = analysis.example()
    result = getattr(provstat, analysis.name())(example.data, **example.settings)
    data = excel.write_frame("A1", example.data)

    def shown(show):
        return excel.formula(formula_for(analysis, data, example.settings, show))

    summary = {name: value for name, value, _ in shown("summary")[1:]}
    assert list(summary) == list(result.summary)
    for name, value in result.summary.items():
        assert summary[name] == (CellError("#N/A") if value != value else pytest.approx(value))
    for name, exhibit in result.exhibits.items():
        assert_same_table(shown(name), exhibit.flat())
    assert shown("verdict") == [[result.verdict]]
    assert shown("") == shown(analysis.about.shows)


@every_analysis
def test_a_failure_is_an_error_that_explains_itself_unless_one_number_was_wanted(excel, analysis):
    example = analysis.example()
    data = excel.write_frame("A1", example.data.head(5))
    settings = {**example.settings, "provider": "Absent"}
    (error, explanation), *_ = excel.formula(formula_for(analysis, data, settings, "providers"))
    assert error == CellError("#VALUE!")
    assert "'Absent'" in explanation
    assert excel.formula(formula_for(analysis, data, settings, "notes"))[0] == [explanation]
    assert excel.formula(formula_for(analysis, data, settings, "p_value")) == [[error]]


@every_analysis
def test_no_function_of_excels_own_hides_the_formula(analysis):
    assert vba_reference.get_member("WorksheetFunction", "TREND", "excel")
    assert not vba_reference.get_member("WorksheetFunction", formula_name(analysis), "excel")


def recorded(excel, member):
    return [call for name, call in excel.model.application.recorded if name == member]


def test_the_wizard_has_help_for_every_argument_of_every_formula(excel, modules):
    excel.vba("Auto_Open")
    (later,) = excel.inside(recorded, "OnTime")
    excel.vba(later["Procedure"].removeprefix(f"'{ADDIN}'!"))
    calls = {
        call["Macro"].rpartition("!")[2]: call for call in excel.inside(recorded, "MacroOptions")
    }
    assert list(calls) == list(map(formula_name, provstat.ANALYSES.values()))
    for name, analysis in zip(calls, provstat.ANALYSES.values(), strict=True):
        signature = re.search(rf"Function {name}\((.*)\)", modules["ProvstatFormulas"])[1]
        arguments = re.findall(r"(\w+) As Variant", signature)
        call = calls[name]
        assert arguments == ["data", *analysis.about.formula, "show", "options"]
        assert len(",".join(arguments)) < 250
        assert call["Description"] == analysis.question()
        assert call["ArgumentDescriptions"] == list(argument_help(analysis).values())


def test_help_waits_until_a_workbook_is_open(excel):
    excel.vba("ActiveWorkbook.Close False\nDescribeFormulas")
    assert excel.inside(recorded, "MacroOptions") == []
    assert len(excel.inside(recorded, "OnTime")) == 1
