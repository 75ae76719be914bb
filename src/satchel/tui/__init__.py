"""The workbench: input in, rendering out."""

import os

# Textual holds each frame until its next tick, which at its default of 60 costs a key 16 ms.
os.environ.setdefault("TEXTUAL_FPS", "240")
