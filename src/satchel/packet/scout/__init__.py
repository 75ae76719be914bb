"""Scouting: let a model choose a task's code from outlines. No model is called in this package.

`menu` writes the prompt from the task's ranking, and `answer` reads the reply as a list of refs.
`rank.picks` resolves those to units. `actions.scout` connects the three and saves the picks, so
that later packets use them without asking the model again.
"""
