"""Tables in files: reading, staging and writing them."""
