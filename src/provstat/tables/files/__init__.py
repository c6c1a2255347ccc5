"""Files of each format → grids of raw cells."""
