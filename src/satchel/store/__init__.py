"""What satchel keeps on disk for itself.

The `cache` holds only what can be computed again, and is safe to delete. The `journal` holds what
cannot, such as evidence and a person's choices. `folders` has the safe ways to write a file.
"""
