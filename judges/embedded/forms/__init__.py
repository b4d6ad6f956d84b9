"""References whose symbols and order carry the meaning. Each `compare` gives None for one of another form."""
