"""From the table and the settings to the episodes that are compared."""
