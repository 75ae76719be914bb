"""What the code defines, imports and says, and how it has changed."""
