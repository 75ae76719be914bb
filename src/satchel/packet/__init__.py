"""From a task to its packet: gather does the I/O, and fit is pure."""
