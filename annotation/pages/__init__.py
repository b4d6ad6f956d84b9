"""The labelling page, and the way in to it."""
