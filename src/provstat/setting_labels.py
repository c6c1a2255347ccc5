"""Each setting in an analyst's words, for reports and setup sheets.

Users keep their setup sheets, so a label that has been released must always be read. A setting
that is not listed is labelled by its name.
"""

import re

_LABELS = {
    "label": "Provider name",
    "by": "Separately for each",
    "categorical": "Codes for categories",
    "continuous": "Amounts, not codes",
    "where": "Keep only",
    "exclude": "Leave out",
    "keep": "Providers, not totals",
    "missing": "Missing codes",
    "header_rows": "Rows above the data",
    "join": "Add columns from",
    "join_on": "Match added columns by",
    "highlight": "Providers to highlight",
    "title": "Report title",
    "unit": "Unit of the measure",
    "tables": "More tables",
    "hide_below": "Hide counts below",
    "seed": "Random seed",
    # Indicators
    "total": "Out of",
    "exposure": "Population or time at risk",
    "expected": "Expected events",
    "interval_low": "95% interval from",
    "interval_high": "95% interval to",
    "covariates": "Case mix",
    "better": "Which is better",
    "per": "Rate per",
    "event": "Code for the event",
    "suppressed": "Range of suppressed counts",
    "pool": "Add up a provider's rows",
    "current": "Period reported",
    "intervals": "Kind of interval",
    "winsorise": "Share winsorised",
    "limits": "Levels of the limits",
    "false_alarms": "Chance of a false alarm",
    # Ratings
    "levels": "Rating levels",
    "group": "Area or system",
    "group_weight": "Population of the area",
    "order": "Levels, worst first",
    "bootstrap": "Bootstrap replicates",
    "chance_test": "Simulations of chance",
    "good_from": "Worst good level",
    "collapse": "Collapse into shares",
    "model": "Regression model",
    "step": "Round scores to",
    "values": "Levels hold",
    "reweight_groups": "Keep areas' whole weight",
    "pairs": "Compare in pairs",
    "map": "Map of the areas",
    # Costs
    "min_episodes": "Fewest episodes to be rated",
    "min_set_size": "Fewest episodes in a set",
    "ratings": "Basis of the ratings",
    "significance": "Significance level",
    "rate_by": "Test behind the ratings",
    "outliers": "Costliest episodes",
    "outlier_percentile": "Cap or trim at percentile",
    "low_cost_percentile": "Leave out below percentile",
    "min_share": "Least share of an episode's cost",
    "current_period": "Period rated",
    "drivers": "Cost drivers listed",
    "stability": "Study stability",
    "panel_sizes": "Sizes of random panels",
    "panels": "Random panels",
    # Scorecards
    "results": "More results",
    "measure_label": "Name to show for the measure",
    "neither": "Neither is better",
    "exposures": "Populations or times at risk",
    "expected_counts": "Expected counts",
    "intervals_low": "95% intervals from",
    "intervals_high": "95% intervals to",
    "directions": "Which is better, for each",
    "packs": "Folder for providers' packs",
    "pack_format": "Format of the packs",
    # Several measures
    "higher": "Higher is better",
    "lower": "Lower is better",
    "measure": "Name of the measure",
    "value": "Value of the measure",
    "totals": "Denominators",
    "threshold": "Probability needed",
    "min_patients": "Fewest patients",
    "log": "Model as logarithms",
    "top_code": "Cap at percentile",
    "squares": "Case mix, also squared",
    "provider_means": "Case mix, also provider's mean",
    "percentile": "Benchmark percentile",
    "worth": "Worth of a gain",
    "compare": "Providers to compare",
    "origin": "Patient's area",
    "composites": "Groups of measures",
    "respondents": "A row for each respondent",
    "min_respondents": "Fewest respondents",
    "factors": "Number of factors",
    "not_reported": "Phrases for not reported",
    "families": "Measures reported together",
    "max_missing": "Largest share of gaps",
    "complete_only": "Complete providers only",
    "penalty": "Penalty for not reporting",
    "samples": "Samples behind the measures",
    "overall": "Weights in the overall score",
    "min_measures": "Fewest measures in a composite",
    "error": "Kind of error",
    "hide_imprecise": "Hide imprecise scores",
}


def setting_label(name: str) -> str:
    return _LABELS.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def worded(text: str) -> str:
    """A note or a refusal, with each `setting` in it given by its label."""
    return re.sub(r"`([a-z_]+)`", lambda found: f"“{setting_label(found[1])}”", text)
