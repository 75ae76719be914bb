"""The entry point. It imports one command, and turns every failure into a message."""

import os
import sys

# Until `script` runs, Ctrl-C shows a traceback, so nothing more is loaded first: not even typing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

# As a shell reports a death by signal: 128 plus the number of SIGINT or SIGPIPE.
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141


def script() -> None:
    """Run as the `satchel` program, and exit.

    Once the command has returned and its output is flushed, there is nothing left to save. So the
    process ends at once, without the interpreter's slow teardown.
    """
    try:
        _prepare_process()
        code = main()
    except KeyboardInterrupt:
        code = EXIT_INTERRUPTED
    if "textual" not in sys.modules:  # The workbench has threads to finish.
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)
    sys.exit(code)


def _prepare_process() -> None:
    """Change the process-wide settings, which `main` leaves alone for callers that embed it."""
    import gc
    import signal

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    gc.set_threshold(100_000)  # Nearly all that a command makes lives until it exits.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by the caller, as with `>&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    _import_without("msgspec", "typing_extensions")  # That is half of msgspec's import time.


def _import_without(module: str, optional: str) -> None:
    """Import a module as if a package that it can do without were not installed."""
    if optional not in sys.modules:
        sys.modules[optional] = None  # type: ignore[assignment]
        try:
            __import__(module)
        finally:
            del sys.modules[optional]


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit code. `argv` defaults to the process's arguments."""
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["hook"] and argv[1:2] not in ([], ["-h"], ["--help"]):
        # A hook runs on every tool call, and a usage error from it would block them all.
        from satchel.agents import hook

        return hook.main(argv[1:])
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return EXIT_BROKEN_PIPE
    except OSError:  # Not even the message could be written.
        if os.environ.get("SATCHEL_DEBUG"):
            raise
        return 1


def _run(argv: list[str]) -> int:
    """Parse the arguments and run the command. A failure becomes a message and an exit code.

    With SATCHEL_DEBUG set, an unexpected exception is raised instead.
    """
    from satchel.cli.output import say, use_utf8
    from satchel.cli.parser import parse
    from satchel.records.errors import SatchelError

    use_utf8()
    try:
        command, args = parse(argv)
        code = command.run(args)
        sys.stdout.flush()
    except SatchelError as error:
        say(f"satchel: {error}")
        return error.exit_code
    except Exception as error:
        if isinstance(error, BrokenPipeError) or os.environ.get("SATCHEL_DEBUG"):
            raise
        if isinstance(error.__context__, KeyboardInterrupt):  # It broke a library's clean-up.
            raise error.__context__ from None
        _discard_output()
        _report_unexpected(error)
        return 1
    return code


def _report_unexpected(error: Exception) -> None:
    from satchel.cli.output import say

    if isinstance(error, OSError):
        say(f"satchel: {error}\nCheck the path, its permissions and the free space.")
    elif isinstance(error, MemoryError):
        say("satchel: out of memory.\nName fewer or smaller files, or use --declared-only.")
    else:
        say(f"satchel: unexpected {type(error).__name__}: {error}")
        say("This is a bug. Run again with SATCHEL_DEBUG=1 to see where, and report it.")


def _interrupt(number: int, frame: "FrameType | None") -> None:
    """Handle Ctrl-C: raise KeyboardInterrupt, or exit at once if an import is under way.

    A module that is being imported may swallow the exception, and then crash half loaded.
    """
    while frame and "textual" not in sys.modules:  # The workbench must restore the terminal.
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            os._exit(EXIT_INTERRUPTED)
        frame = frame.f_back
    raise KeyboardInterrupt


def _discard_output() -> None:
    """Send stdout to the null device, so that the flush at exit cannot fail a second time."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
