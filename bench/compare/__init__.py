"""The code behind scripts/compare. docs/compare.md is the manual."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


class CompareError(Exception):
    """A failure whose message tells the user all they need, without a traceback."""
