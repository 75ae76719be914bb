"""Make a packet for a task, in stages that are each a package.

1. `gather` reads and redacts everything that could go in. Each such thing is a `Candidate`.
2. `rank`, which gather calls, infers the code that the task needs but does not link.
3. `fit` decides how much of each candidate goes in, which makes it an `Item`. It reads no files.
4. `render` prints the items, and counts what they cost. Fit calls it for each choice that it tries.

Gathering does not depend on the budget, the format, or a person's pins and drops. So when one of
those changes, only `gather.choices`, fit and render run again. `actions.pack` connects the stages,
and `records.packet` defines what passes between them.

`scout` is optional. It writes a menu from which a model picks code, and reads the answer. `lines`
(sets of line numbers) and `prose` (cutting Markdown) are helpers for the stages.
"""
