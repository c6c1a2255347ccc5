"""What a verdict must say about the rows and providers that it leaves out."""

from provstat.errors import counted
from provstat.inputs.totals import TOTAL
from provstat.results.findings import Findings
from provstat.tables import Table

_SHARE_TO_MENTION = 0.1  # of rows or of providers: enough to move an average or a ranking


def omissions(findings: Findings, table: Table, provider: str | None) -> str:
    """A sentence, or "" where too little was left out to change the answer."""
    if not table.ledger.exclusions:
        return ""
    reasons = table.excluded["reason"]
    real = (reasons != TOTAL).to_numpy(dtype=bool)
    if not real.any():
        return ""
    rows = real.sum() / (real.sum() + findings.rows_used)
    shown = {each for measure in findings.measures for each in measure.providers}
    lost = set(table.dropped.take(real).ids(provider).names) - shown if provider else set()
    every = len(shown) + len(lost)
    if len(lost) >= _SHARE_TO_MENTION * every > 0:
        what = f"{len(lost):,} of {counted(every, 'provider')}"
    elif rows >= _SHARE_TO_MENTION:
        what = f"{rows:.0%} of the rows"
    else:
        return ""
    why = reasons[real].value_counts().sort_index().idxmax().rstrip(".")
    return f"This leaves out {what}, which could change the answer. The main reason: {why}."
