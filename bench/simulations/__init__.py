"""Seeded simulations of the statistics against known truths. The tests run them too, with fewer runs."""
