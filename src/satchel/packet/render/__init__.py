"""Render: the text of a packet, its manifest, and how that text is counted."""
