"""Ask a model one question, through a program that the person has installed and logged in to.

Nothing else in satchel calls a model. The program runs in a folder of satchel's own, so that it
finds no project's files, hooks, rules or servers.
"""

import os
import re
import shlex
import shutil
import time
from functools import partial
from pathlib import Path
from threading import Event

from msgspec import Struct

from satchel.actions.handout import user_cache_folder, write_private
from satchel.actions.project import redact
from satchel.agents.hosts import agent_hosts, host_named, program_for
from satchel.agents.hosts.common import Host
from satchel.agents.hosts.headless import Call, Question, Reply
from satchel.agents.process import Finished, Stop, WaitLimits, run_unattended
from satchel.records.errors import Failed, SatchelError, unknown
from satchel.records.settings import Settings
from satchel.records.text import one_line

TIMEOUT = 300.0  # Seconds.
LOGGED_OUT = r"\b401\b|unauthori[sz]ed|authenticat|auth method|\blog(ged)? ?in\b|api.?key|expired"
RATE_LIMITED = r"\b429\b|rate[ _-]?limit|quota|usage limit|hit your .*limit|too many requests"
TERMINAL_CODES = r"\x1b\[[0-9;?]*[A-Za-z]"
MENU_ADVICE = "Or give `satchel scout --menu` to any chat."
MAX_CAUSE_LENGTH = 400  # Characters of a program's own message that an error quotes.
CAUSE_LINES = 3  # Lines from the end of its output in which that message is looked for.


class Cancelled(SatchelError):
    """The person stopped waiting for the model."""

    exit_code = 130


class Model(Struct, frozen=True):
    """A model behind a host, or behind a command from the personal settings."""

    agent: str
    model: str  # Empty for the program's default.
    program: tuple[str, ...]
    host: Host | None  # None for a command from the settings.

    @property
    def name(self) -> str:
        """A few words to label its answer with: `claude` or `claude haiku`."""
        return f"{self.agent} {self.model}".strip()

    @property
    def description(self) -> str:
        """Say who gets a prompt, in words that follow "sent to"."""
        if not self.host:
            return f"your command `{one_line(redact(shlex.join(self.program)))}`"
        return f"{self.host.title} ({self.model or 'its default model'}, your login, no tools)"

    def ask(self, prompt: str, timeout: float = TIMEOUT, cancel: Event | None = None) -> str:
        """Return the model's answer, or raise Failed with the reason why there is none.

        Setting `cancel`, from any thread, stops the program and raises Cancelled.
        """
        run = partial(self._run, time.monotonic() + timeout, cancel or Event())
        try:
            finished = run(self._call_for(prompt, run))
        except KeyboardInterrupt:
            raise self._cancelled() from None
        except OSError as error:
            problem = f"Cannot run {self.program[0]}: {error.strerror or error}."
            raise Failed(problem, remedy=f"Check that it runs by itself. {MENU_ADVICE}") from error
        reply = self.host.reply(finished.output) if self.host else Reply(finished.output)
        if finished.status or finished.stop or reply.error or not reply.answer.strip():
            raise self._failure(finished, reply.error)
        return reply.answer.strip()

    def _call_for(self, prompt: str, run: "partial[Finished]") -> Call:
        """Work out how to put a prompt to the program. A host may first `run` it to learn how."""
        if not self.host:
            return Call((), prompt)
        if prompt.lstrip().startswith("/"):  # It would be taken for a slash command.
            prompt = f"Request:\n{prompt}"
        question = Question(prompt, self.model, self._folder, partial(self._query, run))
        return self.host.call(question)

    @property
    def _folder(self) -> Path:
        """The folder in which the program runs.

        It is always the same one, because hosts keep a record of every folder that they have run
        in.
        """
        return user_cache_folder() / "scouts" / (self.host.name if self.host else "other")

    def _run(self, deadline: float, cancel: Event, call: Call) -> Finished:
        """Write a call's files, and run the program once with its arguments."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file, text in call.files.items():
            write_private(file, text)
        env = {name: value for name, value in os.environ.items() if not name.startswith("SATCHEL_")}
        # The ceiling keeps git from finding a home folder that is a repository.
        env |= {"PWD": str(self._folder), "GIT_CEILING_DIRECTORIES": str(self._folder.parent)}
        env |= {"NO_COLOR": "1", **call.env}
        argv = [_find_program(self.program[0]), *self.program[1:], *call.arguments]
        limits = WaitLimits(deadline, cancel, call.failure_mark)
        finished = run_unattended(argv, self._folder, env, call.stdin, limits)
        if finished.stop is Stop.CANCELLED:
            raise self._cancelled()
        return finished

    def _query(self, run: "partial[Finished]", *arguments: str) -> str:
        """Run a subcommand that reports on the host, such as `mcp list`, and return its output."""
        finished = run(Call(arguments, ""))
        if finished.status or finished.stop:
            raise self._failure(finished, "")
        return finished.output

    def _cancelled(self) -> Cancelled:
        return Cancelled(f"Stopped waiting for {self.agent}.", remedy="Nothing was changed.")

    def _failure(self, finished: Finished, error: str) -> Failed:
        """Build the error for a run that gave no answer.

        It quotes the `error` that the host reported, or else the end of what the program printed.
        """
        who = self.host.title if self.host else self.agent
        message = error or _last_lines(finished.errors)
        if not message and finished.status and not finished.stop:
            message = _last_lines(finished.output)
        problem, remedy = self._diagnosis(finished, error, message)
        cause = f": {one_line(redact(message), MAX_CAUSE_LENGTH).rstrip('.')}" if message else ""
        return Failed(f"{who} {problem}{cause}.", remedy=f"{remedy} {MENU_ADVICE}")

    def _diagnosis(self, finished: Finished, error: str, message: str) -> tuple[str, str]:
        """Return what went wrong with a run, and what to do about it."""
        if re.search(RATE_LIMITED, message, re.IGNORECASE):
            return "has reached a rate limit", "Try later, or name another --model."
        if re.search(LOGGED_OUT, message, re.IGNORECASE):
            login = f"Run `{self.host.login}`." if self.host else "Log in to it."
            return "is not logged in, or its login has expired", login
        if finished.stop is Stop.TIMED_OUT:
            return "did not answer in time", "Try again, or name a smaller --model."
        if finished.stop is Stop.TOO_MUCH_OUTPUT:
            return "printed far too much", "Try again, or name another --model."
        if finished.status or finished.stop or error:
            return "failed", "Check that it is up to date and runs by itself."
        return "gave an empty answer", "Try again, or name another --model."


def scouts_of(settings: Settings) -> list[str]:
    """List every agent that `model_for` accepts, whether it is installed or not."""
    return list(dict.fromkeys([*agent_hosts(), *settings.scouts]))


def scout_for(settings: Settings, launched: str) -> str:
    """Name the agent that scouts before a launch.

    That is the `scout_agent` of the settings, or else the launched agent if it can scout, or else
    the default agent.
    """
    if settings.scout_agent:
        return settings.scout_agent
    return launched if launched in scouts_of(settings) else settings.agent


def model_for(settings: Settings, agent: str | None = None, model: str | None = None) -> Model:
    """Return the model to ask. The settings supply an `agent` or a `model` that is not given.

    Nothing is run or sent yet. Raises a SatchelError if the agent is unknown or not installed.
    """
    default_agent = settings.scout_agent or settings.agent
    agent = agent or default_agent
    if not agent:
        known = "|".join(scouts_of(settings))
        remedy = f"Add --agent {known}, or set `agent` in your personal settings. {MENU_ADVICE}"
        raise SatchelError("No agent was named.", remedy=remedy)
    if not model:
        # One agent's model means nothing to another.
        model = settings.scout_model if agent == default_agent else ""
    if command := settings.scouts.get(agent):
        chosen = _custom_model(agent, model, command)
    elif agent in agent_hosts():
        program, _ = program_for(settings, agent)
        chosen = Model(agent, model, program, host_named(agent))
    else:
        remedy = f"Use {', '.join(agent_hosts())}, or add it under [scouts] in personal settings."
        raise unknown("scout", agent, scouts_of(settings), otherwise=remedy)
    _find_program(chosen.program[0])
    return chosen


def _custom_model(agent: str, model: str, command: tuple[str, ...]) -> Model:
    """Fill in `{model}` in a command from the settings. It must have one if a model is named."""
    takes_model = any("{model}" in word for word in command)
    if takes_model and not model:
        remedy = "Add --model, or set `scout_model` in your personal settings."
        raise SatchelError(f"The command of {agent} needs a model.", remedy=remedy)
    if model and not takes_model:
        remedy = f"Put {{model}} in scouts.{agent} in your personal settings, or name no model."
        raise SatchelError(f"The command of {agent} has no place for {model}.", remedy=remedy)
    return Model(agent, model, tuple(word.replace("{model}", model) for word in command), None)


def _find_program(program: str) -> str:
    """Return a program's absolute path, or raise Failed.

    A relative path is refused, because it could name a file of the project.
    """
    path = shutil.which(os.path.expanduser(program))
    if not path or not os.path.isabs(path):
        remedy = f"Install it, or name another --agent. {MENU_ADVICE}"
        raise Failed(f"{program} is not on PATH, so nothing was sent.", remedy=remedy)
    return path


def _last_lines(output: str) -> str:
    """Return the end of a program's output, redacted and without colours or stack frames."""
    lines = map(str.strip, redact(re.sub(TERMINAL_CODES, "", output)).split("\n"))
    kept = [line for line in lines if line and not line.startswith("at ")]
    return " ".join(kept[-CAUSE_LINES:])[-MAX_CAUSE_LENGTH:]
