"""Where the table lies in a grid, and what its columns are called."""
