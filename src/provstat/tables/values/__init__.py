"""What a cell means: a number, a label or a gap."""
