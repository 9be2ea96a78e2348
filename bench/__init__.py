"""Holds the compare package, which scripts/compare runs."""
