"""Render: print the parts of a packet, and count what they cost. Fit decides what is printed.

- `printer` prints one item, with its heading and a mark for each cut.
- `nearby` prints the list of likely units that are not quoted.
- `footer` prints what the packet lacks.
- `formats` has the Markdown and XML markup that those three use.
- `meter` counts text in characters or tokens.
- `manifest` describes a finished packet as JSON.
"""
