"""Evidence: commands that really ran, and whether their results still hold.

`checks` runs a command through `process` and records it in the `ledger`, with the digests of the
files that `coverage` picks. `freshness` compares those digests with the `worktree` as it is now,
and `verdict` decides from that whether a task may be finished. `outcomes` holds what a finished
task leaves for later ones, and `logs` cuts a command's output down to an excerpt.
"""
