"""Rank: infer which code a task needs, from the task's words and the project's history.

No language model is called. `suggest.infer` is the entry point, and it works in four steps.

1. Read the task. `query` extracts its search terms, names and quoted strings, and `mentions` finds
   the files and lines that it names.
2. Shortlist about twenty files. `matches` weighs the terms and looks them up in the index, and
   `shortlist` combines that with the mentions and the commit history.
3. Rank the units of those files. `table` numbers the units, `unit_signals` measures them, and
   `ranking` gives each one the share of the task's edits that it can expect.
4. Turn the ranking into `Suggestion`s, which `suggestion` defines. First comes the code to edit:
   `picks` has a scouting model's choices, `named` has what the task names, and `edits` adds guesses
   and decides which are quoted. Then comes what must be read with it: definitions (`needs`), import
   lines (`imports`), a test (`tests`), an example to follow (`siblings`), the work of earlier tasks
   (`dependencies`) and documents (`titles`, `notes`).

The steps share some helpers. `reader` reads each file once, `references` resolves names to
definitions, `strings` finds quoted text, `passages` searches a file that is not on the shortlist,
and `reasons` words the explanations. `joining` merges small neighbouring suggestions, once gather
has the file's lines.

Three kinds of number are used throughout:

- A signal is one measurement of a term, file or unit, such as how well its name matches. `model`
  adds signals up with the weights in weights.json, where they are listed by name. To add a signal
  or change how one is computed, fit new weights with benchmarks/refit.py.
- A likelihood is the share of the task's edits and reading that a suggestion can expect. That of a
  guess comes from the ranking. The other sources set theirs with constants on the same scale.
- A suggestion's score is its likelihood for each thousand characters. Units compete for room by
  score, so a short function can beat a long one that is a little more likely.
"""
