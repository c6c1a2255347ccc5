"""From the table and the map to checked input."""
