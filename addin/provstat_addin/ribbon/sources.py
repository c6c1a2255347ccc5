"""The ribbon's XML."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from provstat_addin.ribbon import buttons
from provstat_addin.ribbon.buttons import Button


def ribbon_xml() -> str:
    root = Element("customUI", xmlns="http://schemas.microsoft.com/office/2009/07/customui")
    tabs = SubElement(SubElement(root, "ribbon"), "tabs")
    tab = SubElement(tabs, "tab", id="provstat", label="provstat")
    _add_buttons(_group(tab, "Set up an analysis"), buttons.setup_buttons(), size="large")
    _add_buttons(_group(tab, "Run"), buttons.RUNNING, size="large")
    _add_buttons(_group(tab, "Share"), buttons.SHARING)
    support = _group(tab, "Support")
    _add_buttons(SubElement(support, "menu", _looks(buttons.EXAMPLES)), buttons.example_buttons())
    _add_buttons(support, buttons.SUPPORT)
    return tostring(root, encoding="unicode")


def _group(tab: Element, label: str) -> Element:
    return SubElement(tab, "group", id=f"group_{len(tab)}", label=label)


def _add_buttons(parent: Element, each: Iterable[Button], **size: str) -> None:
    for button in each:
        tag = {"tag": "new_workbook"} if button.new_workbook else {}
        SubElement(parent, "button", _looks(button) | size | tag, onAction="ProvstatRibbon.Press")


def _looks(button: Button) -> dict[str, str]:
    return {
        "id": button.action,
        "label": button.label,
        "imageMso": button.icon,
        "screentip": button.label,
        "supertip": button.tip,
    }
