"""A run's charts, with their providers' names and the user's unit."""

from dataclasses import replace
from itertools import zip_longest

from provstat.errors import capitalised
from provstat.report.blocks import Plot
from provstat.results.charts import Chart, XYChart
from provstat.results.findings import Findings, Run
from provstat.results.standouts import standouts


def plots(run: Run, findings: Findings) -> list[Plot]:
    """The charts of the run, or of one of its groups."""
    names: dict[str, str] = {}
    for each in findings.measures:
        names.update(zip(each.providers, each.names, strict=False))
    made = []
    for chart in findings.charts:
        title = chart.y.title if isinstance(chart, XYChart) else ""
        own = [x for x in findings.leading if x.measure == title] or findings.leading
        queues = [[each.providers[row] for row in x.rows] for each in own for x in standouts(each)]
        in_turn = [each for turn in zip_longest(*queues) for each in turn if each is not None]
        labelled = list(dict.fromkeys(in_turn))
        chart = replace(chart, title=capitalised(chart.title))
        made.append(Plot(_with_unit(chart, findings, run.unit), names, run.highlight, labelled))
    return made


def _with_unit(chart: Chart, findings: Findings, unit: str) -> Chart:
    if not unit or not isinstance(chart, XYChart):
        return chart
    if not any(each.measure in chart.y.title for each in findings.leading):
        return chart
    return replace(chart, y=replace(chart.y, title=f"{chart.y.title} ({unit})"))
