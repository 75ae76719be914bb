"""The workbench: input in, rendering out.

Each part imports only from those below it:

    app, screen         start up; turn keys, clicks and pastes into commands
    keys                the table from which bindings, help and the key line are made
    commands/           one function for each key
    presenter           shows the session in the panes
    dialogs/, panes/    draw; `background_queries` finds problems, neighbours and impact for them
    session             holds the task and its draft, and calls `actions` through `workers`
    widgets/            lists, wrapped text, code and bars, none of which reads markup
"""

import os

# Textual holds each frame until its next tick, which at its default of 60 costs a key 16 ms.
os.environ.setdefault("TEXTUAL_FPS", "240")
