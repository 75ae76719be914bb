"""What satchel keeps: a cache that is safe to delete, and a journal that is not."""
