"""Frozen types, settings and errors: the words that every layer shares."""
