"""Scouting: the menu that a model sees, and how its answer is read. No model is called here."""
