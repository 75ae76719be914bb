"""The use cases, one to a module. They are the Python API, and all that the interfaces call.

Nearly every function takes a `Project` from `actions.project.open_project` first. A project is a
snapshot: call `project.again()` to see what has changed on disk since. A problem that the user can
fix is raised as a `SatchelError`.
"""
