"""Simulations of corrected scores, rankings and comparisons. docs/decisions.md gives the results."""
