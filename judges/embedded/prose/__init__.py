"""References that are words, names, dates and amounts: compared term by term."""
