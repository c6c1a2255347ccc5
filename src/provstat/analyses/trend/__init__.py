"""TREND: who is getting better or worse, and who has stayed high or low."""

from dataclasses import dataclass, field
from typing import Annotated

from provstat.declaration import About, Option, Role
from provstat.inputs.indicator import IndicatorAnalysis


@dataclass(frozen=True, kw_only=True)
class Trend(IndicatorAnalysis):
    """Who is getting better or worse, and who has stayed high or low?

    Judges each provider's change against the course that all share, allowing for ordinary drift
    and for testing everyone. Gives CUSUM alarms, and an XmR chart of a highlighted provider.
    """

    about = About(
        title="Change over time",
        citation=(
            "Diggle PJ, Heagerty P, Liang K-Y, Zeger SL (2002). Analysis of Longitudinal Data, "
            "2nd edition. Oxford University Press."
        ),
        formula=("provider", "period", "events", "total", "exposure"),
        shows="providers",
        tables=("providers", "xmr", "persistent", "periods", "alarms"),
        icon="ChartTrendline",
    )

    period: Annotated[
        str,
        Role(
            "The period: a date, month, quarter, year or financial year.",
            guess=r"period|^(date|month|quarter|(financial )?year)$",
            means="stratum",
        ),
    ] = field()
    false_alarms: Annotated[
        float,
        Option("The chance of any CUSUM alarm for a provider that only drifts.", 0.001, 0.5),
    ] = 0.05

    @property
    def key_columns(self) -> list[str]:
        return [self.provider, self.period]
