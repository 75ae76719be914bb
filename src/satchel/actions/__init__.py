"""One module a use case. This is the Python API, and all that the interfaces call."""
