"""The words by which a setup sheet is read. Users keep their sheets, so none may ever change."""

FORMAT = 2
# Format 1 gave settings by their names, not their labels, and had one provider to highlight.
FORMATS = (1, 2)
MARKER = "provstat setup, format "

# The marker's row also holds, this many columns to its right:
ANALYSIS_OFFSET = 1
RECORD_OFFSET = 2

# Each section opens with a row that starts with these two cells.
SETTINGS_HEADING = ("Setting", "Value")
COLUMNS_HEADING = ("Column", "Sample values")
LEGEND_HEADING = ("Role", "What it means")

DATA = "data"
ROLE, FOR, ORDER, SECOND_ROLE = "Role", "For", "Order", "Second role"
FILTERS = {"where": "Keep only", "exclude": "Leave out", "missing": "Missing codes"}
