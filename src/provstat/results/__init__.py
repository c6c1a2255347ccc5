"""What every analysis returns, as data: fields, tables, comparisons, notes and charts."""
