"""The command line.

`main` is the entry point, and `parser` finds and imports one module of `commands`. That module
calls `actions`, and prints through `output`. `options` has the arguments that commands share.
"""
