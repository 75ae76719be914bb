"""What keys do. A command takes the bench, and may raise a SatchelError to refuse.

Dialogs that need the engine are imported by their commands, so the first frame does not wait.
"""
