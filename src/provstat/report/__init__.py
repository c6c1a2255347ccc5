"""A run as one document, drawn as a workbook, a web page or terminal text. Knows no analysis."""
