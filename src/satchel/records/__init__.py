"""The types that the layers pass to each other, with the settings, limits and errors.

Nothing here reads a file or runs a command. Many of these records are stored in the journal or the
cache by their field names, so renaming a field changes a stored format.
"""
