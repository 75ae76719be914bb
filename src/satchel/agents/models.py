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

from satchel.actions.handout import own_cache, write_own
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
OTHERWISE = "Or give `satchel scout --menu` to any chat."


class Cancelled(SatchelError):
    """The person stopped waiting for the model."""

    exit_code = 130


class Model(Struct, frozen=True):
    """A model behind a host, or behind a command from the personal settings."""

    agent: str
    model: str  # Empty for the program's default.
    program: tuple[str, ...]
    host: Host | None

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
        """Return the model's answer. Setting `cancel`, from any thread, raises Cancelled."""
        run = partial(self._run, time.monotonic() + timeout, cancel or Event())
        try:
            if self.host:
                if prompt.lstrip().startswith("/"):  # It would be taken for a slash command.
                    prompt = f"Request:\n{prompt}"
                question = Question(prompt, self.model, self._folder, partial(self._query, run))
                finished = run(self.host.call(question))
            else:
                finished = run(Call((), prompt))
        except KeyboardInterrupt:
            raise self._cancelled() from None
        except OSError as error:
            problem = f"Cannot run {self.program[0]}: {error.strerror or error}."
            raise Failed(problem, remedy=f"Check that it runs by itself. {OTHERWISE}") from error
        reply = self.host.reply(finished.output) if self.host else Reply(finished.output)
        if finished.status or finished.stop or reply.error or not reply.answer.strip():
            raise self._failure(finished, reply.error)
        return reply.answer.strip()

    @property
    def _folder(self) -> Path:
        """Always the same folder, since hosts keep a record of each one that they run in."""
        return own_cache() / "scouts" / (self.host.name if self.host else "other")

    def _run(self, deadline: float, cancel: Event, call: Call) -> Finished:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file, text in call.files.items():
            write_own(file, text)
        env = {name: value for name, value in os.environ.items() if not name.startswith("SATCHEL_")}
        # The ceiling keeps git from finding a home folder that is a repository.
        env |= {"PWD": str(self._folder), "GIT_CEILING_DIRECTORIES": str(self._folder.parent)}
        argv = [_installed(self.program[0]), *self.program[1:], *call.arguments]
        env |= {"NO_COLOR": "1", **call.env}
        limits = WaitLimits(deadline, cancel, call.failure_mark)
        finished = run_unattended(argv, self._folder, env, call.stdin, limits)
        if finished.stop is Stop.CANCELLED:
            raise self._cancelled()
        return finished

    def _query(self, run: "partial[Finished]", *arguments: str) -> str:
        finished = run(Call(arguments, ""))
        if finished.status or finished.stop:
            raise self._failure(finished, "")
        return finished.output

    def _cancelled(self) -> Cancelled:
        return Cancelled(f"Stopped waiting for {self.agent}.", remedy="Nothing was changed.")

    def _failure(self, finished: Finished, error: str) -> Failed:
        """Explain a run that gave no answer, with the program's own last words."""
        who = self.host.title if self.host else self.agent
        said = error or _last_words(finished.errors)
        if not said and finished.status and not finished.stop:
            said = _last_words(finished.output)
        problem, remedy = self._diagnosis(finished, error, said)
        cause = f": {one_line(redact(said), 400).rstrip('.')}" if said else ""
        return Failed(f"{who} {problem}{cause}.", remedy=f"{remedy} {OTHERWISE}")

    def _diagnosis(self, finished: Finished, error: str, said: str) -> tuple[str, str]:
        """Return what went wrong with a run, and what to do about it."""
        if re.search(RATE_LIMITED, said, re.IGNORECASE):
            return "has reached a rate limit", "Try later, or name another --model."
        if re.search(LOGGED_OUT, said, re.IGNORECASE):
            login = f"Run `{self.host.login}`." if self.host else "Log in to it."
            return "is not logged in, or its login has expired", login
        if finished.stop is Stop.LATE:
            return "did not answer in time", "Try again, or name a smaller --model."
        if finished.stop is Stop.ENDLESS:
            return "printed far too much", "Try again, or name another --model."
        if finished.status or finished.stop or error:
            return "failed", "Check that it is up to date and runs by itself."
        return "gave an empty answer", "Try again, or name another --model."


def scouts_of(settings: Settings) -> list[str]:
    """Name all that `model_for` takes as an agent, installed or not."""
    return list(dict.fromkeys([*agent_hosts(), *settings.scouts]))


def scout_for(settings: Settings, launched: str) -> str:
    """Name who scouts before a launch: the person's own choice, else the agent if it can."""
    return settings.scout_agent or (launched if launched in scouts_of(settings) else settings.agent)


def model_for(settings: Settings, agent: str | None = None, model: str | None = None) -> Model:
    """Choose who answers: `agent`, else the usual one. Nothing is run, and nothing is sent."""
    usual = settings.scout_agent or settings.agent
    if not (agent := agent or usual):
        known = "|".join(scouts_of(settings))
        remedy = f"Add --agent {known}, or set `agent` in your personal settings. {OTHERWISE}"
        raise SatchelError("No agent was named.", remedy=remedy)
    # One agent's model means nothing to another.
    chosen = model or (settings.scout_model if agent == usual else "")
    if command := settings.scouts.get(agent):
        found = _own_command(agent, chosen, command)
    elif agent in agent_hosts():
        found = Model(agent, chosen, program_for(settings, agent)[0], host_named(agent))
    else:
        remedy = f"Use {', '.join(agent_hosts())}, or add it under [scouts] in personal settings."
        raise unknown("scout", agent, scouts_of(settings), otherwise=remedy)
    _installed(found.program[0])
    return found


def _own_command(agent: str, model: str, command: tuple[str, ...]) -> Model:
    takes_model = any("{model}" in word for word in command)
    if takes_model and not model:
        remedy = "Add --model, or set `scout_model` in your personal settings."
        raise SatchelError(f"The command of {agent} needs a model.", remedy=remedy)
    if model and not takes_model:
        remedy = f"Put {{model}} in scouts.{agent} in your personal settings, or name no model."
        raise SatchelError(f"The command of {agent} has no place for {model}.", remedy=remedy)
    return Model(agent, model, tuple(word.replace("{model}", model) for word in command), None)


def _installed(program: str) -> str:
    """Find a program, but never by a relative path, which would lead into the project."""
    found = shutil.which(os.path.expanduser(program))
    if not found or not os.path.isabs(found):
        remedy = f"Install it, or name another --agent. {OTHERWISE}"
        raise Failed(f"{program} is not on PATH, so nothing was sent.", remedy=remedy)
    return found


def _last_words(output: str) -> str:
    """Return the end of a program's output, redacted, less colours and a stack trace's frames."""
    lines = map(str.strip, redact(re.sub(TERMINAL_CODES, "", output)).split("\n"))
    telling = [line for line in lines if line and not line.startswith("at ")]
    return " ".join(telling[-3:])[-400:]
