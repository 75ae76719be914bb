"""The workbench: input in, rendering out.

A key goes one way: `screen` finds it in `keys`, one of the `commands` acts on the `session`, and
`presenter` shows the result in the `panes`. `dialogs` and `panes` are built from `widgets`.
"""

import os

# Textual holds each frame until its next tick, which at its default of 60 costs a key 16 ms.
os.environ.setdefault("TEXTUAL_FPS", "240")
