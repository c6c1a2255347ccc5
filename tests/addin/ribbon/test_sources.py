"""The ribbon's XML, and the names by which it, the VBA and the Python call each other."""

import re
import zipfile
from pathlib import Path

import pytest
from lxml import etree

from provstat import ANALYSES
from provstat_addin.ribbon import macros
from provstat_addin.ribbon.sources import ribbon_xml

SCHEMA = etree.XMLSchema(etree.parse(Path(__file__).with_name("customui.xsd")))


def test_the_xml_is_valid_and_linked_as_its_namespace_requires(addin):
    SCHEMA.assertValid(etree.fromstring(ribbon_xml()))
    links = zipfile.ZipFile(addin).read("_rels/.rels").decode()
    assert '/2007/relationships/ui/extensibility" Target="customUI/customUI.xml"' in links


@pytest.mark.parametrize(
    ("sound", "faulty"), [("imageMso", "imageMSO"), ('id="run_all"', 'id="run"'), ("large", "big")]
)
def test_the_schema_catches_planted_faults(sound, faulty):
    assert not SCHEMA.validate(etree.fromstring(ribbon_xml().replace(sound, faulty, 1)))


def test_every_button_has_a_callback_and_an_action(modules):
    buttons = etree.fromstring(ribbon_xml()).findall(".//{*}button")
    assert {button.get("id") for button in buttons} == set(macros.actions())
    assert {name.upper() for name in ANALYSES} <= {button.get("label") for button in buttons}
    for module, callback in (button.get("onAction").split(".") for button in buttons):
        assert f"Public Sub {callback}(control As IRibbonControl)" in modules[module]


def test_each_analysis_has_an_icon_of_its_own():
    assert len({each.about.icon for each in ANALYSES.values()}) == len(ANALYSES)


def test_the_vba_serves_every_request_that_python_makes_and_no_other(modules):
    served = set(re.findall(r'Case "(\w+)"', modules["ProvstatRequests"]))
    python = "".join(x.read_text("utf-8") for x in Path(macros.__file__).parents[1].rglob("*.py"))
    asked = r"""(?:\.ask\(|\.read\(|change[(,](?:workbook, each,)?)\s*["']([A-Z]\w+)["']"""
    assert set(re.findall(asked, python)) == served
