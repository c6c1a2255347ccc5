"""The pages of a run that has a grid: its outliers, the grid, and a page for each provider."""
