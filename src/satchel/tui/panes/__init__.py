"""The five numbered panes, and the header and the meter above them."""
