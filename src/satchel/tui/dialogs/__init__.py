"""Boxes that open over the workbench. Each is dismissed with its answer, or with None."""
