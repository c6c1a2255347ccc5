"""Providers over many periods: change, drift, alarms and control charts."""
