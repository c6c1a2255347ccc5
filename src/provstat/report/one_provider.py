"""A short document for one provider, which names no other."""

from dataclasses import replace

from provstat.report.blocks import Block, Document, Plot, Section, Text
from provstat.report.page_one import position, subject
from provstat.report.plots import plots
from provstat.results.charts import XYChart
from provstat.results.findings import Run

_MOST_CHARTS = 4


def provider_document(run: Run, provider: str) -> Document:
    """Where it lies on each measure, and the charts in which it has a point."""
    name, lines = provider, []
    for each in (x for x in [*run.overall, *run.measures] if provider in x.providers):
        row = list(each.providers).index(provider)
        name, verdict = (each.names or each.providers)[row], each.verdicts[row]
        lead = ", ".join([*each.group.values(), each.measure])
        style = "prose" if verdict in ("similar", "unknown") else verdict
        lines.append(Text(position(each, row), style, f"{lead}:"))
    charts = [
        Plot(_unlabelled(plot.chart, provider), {provider: name}, [provider])
        for plot in plots(run, run)
        if isinstance(plot.chart, XYChart)
        and any(x.providers is not None and provider in x.providers for x in plot.chart.series)
    ]
    blocks: list[Block] = [Text(name, "title"), Text(f"{run.title}. {subject(run)}", "subtitle")]
    blocks += [*lines, *charts[:_MOST_CHARTS]]
    return Document(f"{name}: {run.title}", [Section("Summary", blocks)])


def _unlabelled(chart: XYChart, provider: str) -> XYChart:
    """The other providers keep their points, but lose their ids."""
    series = [
        each
        if each.providers is None
        else replace(each, labels=None, providers=[x * (x == provider) for x in each.providers])
        for each in chart.series
    ]
    return replace(chart, series=series)
