"""A run as a workbook, terminal text, HTML or JSON. Knows no analysis by name."""
