"""The five numbered panes."""
