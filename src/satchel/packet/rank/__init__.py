"""How likely each file and piece of code is to be edited for a task."""
