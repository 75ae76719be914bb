"""What a change may affect. `assess` is the way in."""
