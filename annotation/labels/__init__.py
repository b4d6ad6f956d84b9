"""What people said: labels, skips and the gold set."""
