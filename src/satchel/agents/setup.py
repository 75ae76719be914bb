"""What `satchel setup` puts into a host's files: hooks, a skill and the MCP server.

The settings files are the user's, so all else in them is kept. A file is updated by removing
satchel's entries from it and adding the current ones. This module only works out the new text;
`actions.setup` shows and applies the changes.
"""

import json
import os
import re
import shlex
import shutil
import sysconfig
from contextlib import suppress
from functools import partial
from pathlib import Path

from satchel.actions.project import Project
from satchel.actions.setup import (
    Change,
    Rewrite,
    original_text,
    plain,
    plan_changes,
    read_as_saved,
    saved_like,
)
from satchel.agents.hosts.common import Host, Json
from satchel.records.errors import Failed, SatchelError

RUNS_HOOK = r"""\bsatchel(?:\.exe)?['"]? hook\b"""
# A command that only runs the hook. One that a user has built around the hook is left alone.
OUR_HOOK = (
    r"""(command -v .{1,1000} \|\| exit 0; )?('[^']*|"[^"]*|\S*)"""
    rf"{RUNS_HOOK} \w+( \|\| exit 0)?"
)
SKILL_MARK = "<!-- Written by `satchel setup`. -->"
SKILL = f"""---
name: satchel
description: Use when working on a task from this project's tracker or from a satchel packet, to \
get its context, record checks and checkpoints, or when satchel refuses a tool call.
---
{SKILL_MARK}

- `satchel bearing` says where you stand. `satchel tasks --ready` lists open work.
- `satchel pack TASK` prints a task's packet. Its footer names what was left out; fetch any of
  that with `satchel show REF`. `satchel find QUERY` searches the code, and gives such refs.
- Run tests and builds as `satchel run -- COMMAND`. Only those runs count for `satchel done TASK`.
- `satchel impact` lists the tasks and tests that your changes may affect.
- At each milestone, and before you stop: `satchel checkpoint --next "the next step"`, with
  `--blocker`, `--risk` or `--fact` as needed. The next session starts from it.
- Give a sub-agent its own small packet: `satchel pack --text "its job" --shape light --add PATH`.
- If satchel refuses a call, do not work around it. Tell the user the command that it names.
"""


def satchel_program() -> str:
    """Return the path of the `satchel` command that belongs to this installation."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes)
    return shutil.which("satchel", path=folders) or shutil.which("satchel") or "satchel"


def where_to_find() -> str:
    """Return a sentence that tells an agent where the `satchel` command is.

    An agent that runs a login shell, as Codex does, loses the virtual environment from its PATH.
    """
    return f"If your shell cannot find `satchel`, it is {shlex.quote(satchel_program())}"


def hook_settings(host: Host, program: str) -> Json:
    """Return the settings that run `program` as the hook for each of a host's events.

    Where satchel is not installed, the hook's command does nothing and exits 0.
    """
    if os.name == "nt":
        command = f'"{Path(program).as_posix()}" hook {host.name} || exit 0'
    else:
        quoted = shlex.quote(program)
        command = f"command -v {quoted} >/dev/null || exit 0; {quoted} hook {host.name}"
    hook = {"type": "command", "command": command, "timeout": host.timeout}
    return {"hooks": {event: [{"hooks": [hook]}] for event in host.events}}


def is_set_up(root: Path, host: Host) -> bool:
    """Tell whether a host would run satchel's hooks in this folder.

    They may be in the project or the home folder, and in the host's personal (`.local`) file or
    the shared one beside it.
    """
    if not host.hooks_file:
        return False
    names = {host.hooks_file, host.hooks_file.replace(".local", "")}
    texts = []
    try:
        for folder in (root, Path.home()):
            texts += [read_as_saved(folder / name, name) for name in names]
    except SatchelError:
        return False
    return any(re.search(RUNS_HOOK, text.replace('\\"', '"'), re.I) for text in texts)


def hooks_switch(root: Path, host: Host) -> Path | None:
    """Return a settings file that turns all of a host's hooks off, if there is one."""
    for folder in (root, Path.home()):
        for name in host.switch_files:
            file = folder / name
            with suppress(SatchelError):
                if re.search(r'"disableAllHooks"\s*:\s*true', read_as_saved(file, file.name)):
                    return file
    return None


def has_server(root: Path, host: Host) -> bool:
    """Tell whether a host would start satchel's MCP server in this folder."""
    try:
        text = read_as_saved(root / host.server_file, host.server_file)
        settings = _parsed(host.server_file, text)
        return "satchel" in settings[host.servers_key]
    except (SatchelError, ValueError, LookupError, TypeError):
        return False


def plan_setup(project: Project, host: Host, *, remove: bool = False) -> list[Change]:
    """Return the changes that install or remove satchel; none if there is nothing to do."""

    def skill(text: str, shared: bool) -> str:
        if text and SKILL_MARK not in text:  # The user wrote it.
            return text
        if remove:
            return ""
        return SKILL if shared else f"{SKILL}- {where_to_find()}\n"

    rewrites: dict[str, Rewrite] = {}
    for name in (host.hooks_file, host.server_file):
        if name:
            rewrites[name] = partial(_rewritten, project, host, name, remove)
    rewrites[f"{host.skills_folder}/satchel/SKILL.md"] = skill
    return plan_changes(project, rewrites, f"satchel setup {host.name}", remove=remove)


def _rewritten(
    project: Project, host: Host, name: str, remove: bool, text: str, shared: bool
) -> str:
    """Return a settings file's `text` with satchel's entries brought up to date, or removed.

    `shared` says that git tracks the file. If the settings come out the same, the text is returned
    as it was.
    """
    try:
        data = _parsed(name, text)
        _remove_our_entries(data, host.servers_key)
        if not remove:
            _add_entries(data, _our_entries(host, name, shared))
        if data == _parsed(name, text):
            return text
        if remove:
            original = _as_before_setup(project, name, data, shared)
            if original is not None:
                return original
        return _serialized(name, data, text)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is not laid out as the host expects"
        raise Failed(
            f"Cannot understand {name}: {cause}. Nothing was changed.",
            remedy="Correct it (JSON may hold no comments), and run the command again.",
        ) from error


def _our_entries(host: Host, name: str, shared: bool) -> Json:
    """Return what satchel adds to one of a host's files: its hooks, its server, or both."""
    # A path on this machine would mean nothing to a teammate.
    program = "satchel" if shared and shutil.which("satchel") else satchel_program()
    entries = hook_settings(host, program) if name == host.hooks_file else {}
    if name == host.server_file:
        entries[host.servers_key] = {"satchel": host.server(program)}
    return entries


def _as_before_setup(project: Project, name: str, data: Json, shared: bool) -> str | None:
    """Return a file's exact text from before setup, if it holds the same settings as `data`.

    This restores the user's own formatting. Empty text means that there was no file, and None that
    the settings have changed since.
    """
    original = original_text(project, name)
    if original:
        return original if _without_empty(_parsed(name, original)) == _without_empty(data) else None
    # Satchel made the file, and the host may have added this key to it.
    return "" if not shared and data.keys() == {"$schema"} else None


def _parsed(name: str, text: str) -> Json:
    """Parse a settings file as TOML or JSON, by its name. Empty text gives no settings."""
    text = plain(text)
    if name.endswith(".toml"):
        import tomlkit

        return tomlkit.parse(text)
    data: Json = json.loads(text.strip() or "{}")
    return data


def _serialized(name: str, data: Json, before: str) -> str:
    """Write settings out with the indent, escapes, line ends and BOM that the file had."""
    if name.endswith(".toml"):
        import tomlkit

        text = tomlkit.dumps(data)
    else:
        indented_line = re.search(r"\n([ \t]+)", before)
        indent = indented_line[1] if indented_line else 2
        text = json.dumps(data, indent=indent, ensure_ascii="\\u" in before) + "\n"
    if text.strip() in ("", "{}"):
        return ""  # The file is deleted.
    return saved_like(text, before)


def _remove_our_entries(data: Json, servers_key: str) -> None:
    """Remove satchel's server and hooks, and each container that held nothing else."""
    if "satchel" in data.get(servers_key, ()):
        del data[servers_key]["satchel"]
        if not data[servers_key]:
            del data[servers_key]
    events = data.get("hooks", {})
    for event, groups in list(events.items()):
        if not isinstance(groups, list) or not any(map(_our_hooks, groups)):
            continue
        _remove_our_hooks(groups)
        if not groups:
            del events[event]
        if not events:
            del data["hooks"]


def _remove_our_hooks(groups: list[Json]) -> None:
    """Remove satchel's hooks from one event's groups, and each group that held nothing else."""
    for group in list(groups):
        if ours := _our_hooks(group):
            group["hooks"] = [hook for hook in group["hooks"] if hook not in ours]
            if not group["hooks"]:
                groups.remove(group)


def _our_hooks(group: object) -> list[Json]:
    hooks = group.get("hooks", []) if isinstance(group, dict) else []
    return [hook for hook in hooks if re.fullmatch(OUR_HOOK, hook.get("command", ""), re.I)]


def _add_entries(data: Json, ours: Json) -> None:
    """Merge satchel's entries into settings. Its hooks go after those that an event has."""
    for key, entries in ours.items():
        if key not in data:
            data[key] = entries
            continue
        for name, value in entries.items():
            if key == "hooks":
                data[key][name] = data[key].get(name, []) + value
            else:
                data[key][name] = value


def _without_empty(value: object) -> object:
    """Drop the keys whose values are empty tables or lists, at any depth of tables."""
    if not isinstance(value, dict):
        return value
    inner = {key: _without_empty(child) for key, child in value.items()}
    return {key: child for key, child in inner.items() if child not in ({}, [])}
