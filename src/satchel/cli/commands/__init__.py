"""One module for each command, with `EXAMPLES`, `arguments(parser)` and `run(args)`.

Many import their actions inside `run`. That keeps `--help` and shell completion quick, and lets git
list the project's files while the imports load.
"""
