"""Where an agent stands and what it may do: claims, bearing and guard."""
