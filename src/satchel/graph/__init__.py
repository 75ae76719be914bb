"""The project as a graph of tasks and files.

`project` is the snapshot through which everything is read. `board` holds its tasks and says which
are ready, `refs` resolves the names that people type, and `scope` lists the files that a task
points at. `impact` follows a change through the code and the tasks, and `runners` gives the
commands for tests.
"""
