"""What a project keeps from agents.

`catalogs` reads satchel's own access catalogs, which close files. `hidden` reads the agents' ignore
files, which hide them. Both give patterns that a `Restrictions` applies to paths.
"""
