"""Reads the outside world: a project's files, git, trackers, notes, rules and settings.

Start with `files.Tree`, which lists a project's files and decides which of them may be read. Most
other readers are given a `Tree`, and turn what they read into the types in `records`.
"""
