"""The subnet's composite score."""
