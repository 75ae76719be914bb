"""The index: what the project's code defines and imports, which words it uses, and its history.

The index is a SQLite file in the cache. `build` opens it, `update` refreshes the files that have
changed, and `query` reads it. To index one file, `parse` finds its symbols and imports, `units`
cuts it into pieces and `search` extracts its terms. `tables` stores all of that, and `edges` then
resolves the imports to files. The rules of each programming language are under `languages`.
"""
