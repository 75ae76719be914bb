"""What keys do. A command takes the presenter, and may raise a SatchelError to refuse.

A command imports its own dialog when it runs, so that the first frame does not wait for it.
"""
