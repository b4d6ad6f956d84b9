"""Labels in files, and the import and export of everything."""
