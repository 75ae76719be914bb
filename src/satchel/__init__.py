"""Turn one task into a capped, reviewed packet for a coding agent. The API is `satchel.actions`."""
