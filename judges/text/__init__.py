"""Pure helpers on words and numbers."""
