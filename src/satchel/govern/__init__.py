"""Where an agent stands and what it may do.

Starting a task makes a claim (`claims`), and `work` tracks what has changed since. Before each tool
call, `acts` says what the call would do, `guard` objects to whatever the claim or the `policy`
forbids, and `grants` lifts the objections that a person has allowed. `activity` keeps what
happened, and `bearing` sums it up for the next session.

Hooks run on every tool call. So `claims`, `guard`, `grants`, `policy`, `paths` and `activity` do
not open the project, and slow imports wait inside the functions that need them.
"""
