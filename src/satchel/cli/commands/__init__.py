"""One module a command, each with `EXAMPLES`, `arguments(parser)` and `run(args)`."""
