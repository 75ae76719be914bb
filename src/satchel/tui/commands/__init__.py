"""What keys do. A command takes the bench, and may raise a SatchelError to refuse.

A command imports its own dialog when it runs, so that the first frame does not wait for it.
"""
