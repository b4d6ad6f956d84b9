"""How values and errors are read from callers and written back to them."""
