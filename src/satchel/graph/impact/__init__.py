"""Work out which tasks, files and tests a change may affect.

`assess` is the entry point, and runs these steps:

- `changes` reads refs or a diff as the names that changed in each file.
- `follow` searches for the code that uses those names. `uses` does its work within one file, and
  `walk` holds its state.
- `tasks` finds the tasks that have that code in scope, and those that are linked to them.
- `ranking` puts the tests in order, by the scores in `signals`.
- `listing` decides what is named and what is only counted, and `gaps` says what was not seen.
"""
