"""The stated limits. Each lies well above real use; past one, satchel refuses and says so."""

FILE_BYTES = 8_000_000
NOTEBOOK_BYTES = 100_000_000  # With its outputs. Its cells have the limit of any other file.
TRACKER_BYTES = 200_000_000
LOG_BYTES = 4_000_000_000
FILES = 500_000
TASKS = 200_000
NESTING = 100  # Levels.
WILDCARDS = 6  # In one glob.
BUDGET = 20_000_000  # Characters or tokens.
