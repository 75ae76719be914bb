"""What `satchel setup` puts into a host's files: hooks, a skill and the MCP server."""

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
    first_text,
    plain,
    plan_changes,
    read_as_saved,
    saved_like,
)
from satchel.agents.hosts.common import Host, Json
from satchel.records.errors import Failed, SatchelError

RUNS_HOOK = r"""\bsatchel(?:\.exe)?['"]? hook\b"""
# A command that does nothing else. One that a user has built around the hook is theirs.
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


def own_program() -> str:
    """Return the path of the `satchel` command that belongs to this installation."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes)
    return shutil.which("satchel", path=folders) or shutil.which("satchel") or "satchel"


def where_to_find() -> str:
    """Say where the command is: a login shell, such as Codex's, forgets a virtual environment."""
    return f"If your shell cannot find `satchel`, it is {shlex.quote(own_program())}"


def hook_settings(host: Host, program: str) -> Json:
    """Register the hook so that it does nothing, and exits 0, where satchel is not installed."""
    if os.name == "nt":
        command = f'"{Path(program).as_posix()}" hook {host.name} || exit 0'
    else:
        quoted = shlex.quote(program)
        command = f"command -v {quoted} >/dev/null || exit 0; {quoted} hook {host.name}"
    hook = {"type": "command", "command": command, "timeout": host.timeout}
    return {"hooks": {event: [{"hooks": [hook]}] for event in host.events}}


def is_set_up(root: Path, host: Host) -> bool:
    """Tell whether a host would run satchel's hooks in this folder."""
    names = {host.hooks_file, host.hooks_file.replace(".local", "")} - {""}
    try:
        texts = [
            read_as_saved(folder / name, name) for folder in (root, Path.home()) for name in names
        ]
    except SatchelError:
        return False
    return any(re.search(RUNS_HOOK, text.replace('\\"', '"'), re.I) for text in texts)


def hooks_switch(root: Path, host: Host) -> Path | None:
    """Return a settings file that turns all of a host's hooks off, if there is one."""
    for file in (folder / name for folder in (root, Path.home()) for name in host.switch_files):
        with suppress(SatchelError):
            if re.search(r'"disableAllHooks"\s*:\s*true', read_as_saved(file, file.name)):
                return file
    return None


def has_server(root: Path, host: Host) -> bool:
    """Tell whether a host would start satchel's MCP server in this folder."""
    try:
        settings = _parsed(
            host.server_file, read_as_saved(root / host.server_file, host.server_file)
        )
        return "satchel" in settings[host.servers_key]
    except (SatchelError, ValueError, LookupError, TypeError):
        return False


def plan_setup(project: Project, host: Host, *, remove: bool = False) -> list[Change]:
    """Return the changes that install or remove satchel; none if there is nothing to do."""

    def skill(text: str, shared: bool) -> str:
        if text and SKILL_MARK not in text:
            return text
        if remove:
            return ""
        return SKILL if shared else f"{SKILL}- {where_to_find()}\n"

    rewrites: dict[str, Rewrite] = {
        name: partial(_rewritten, project, host, name, remove)
        for name in (host.hooks_file, host.server_file)
        if name
    }
    rewrites[f"{host.skills_folder}/satchel/SKILL.md"] = skill
    return plan_changes(project, rewrites, f"satchel setup {host.name}", remove=remove)


def _rewritten(
    project: Project, host: Host, name: str, remove: bool, text: str, shared: bool
) -> str:
    """Return a settings file's `text` with satchel's entries brought up to date, or removed."""
    try:
        data = _parsed(name, text)
        _take_out(data, host.servers_key)
        if not remove:
            _put_in(data, _our_entries(host, name, shared))
        if data == _parsed(name, text):
            return text
        if remove and (original := _as_before_setup(project, name, data, shared)) is not None:
            return original
        return _written(name, data, text)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is not laid out as the host expects"
        raise Failed(
            f"Cannot understand {name}: {cause}. Nothing was changed.",
            remedy="Correct it (JSON may hold no comments), and run the command again.",
        ) from error


def _our_entries(host: Host, name: str, shared: bool) -> Json:
    """Return what satchel adds to one of a host's files: its hooks, its server, or both."""
    # A path on this machine would mean nothing to a teammate.
    program = "satchel" if shared and shutil.which("satchel") else own_program()
    entries = hook_settings(host, program) if name == host.hooks_file else {}
    if name == host.server_file:
        entries[host.servers_key] = {"satchel": host.server(program)}
    return entries


def _as_before_setup(project: Project, name: str, data: Json, shared: bool) -> str | None:
    """Return a file's exact text from before setup, if `data` says the same; otherwise None."""
    first = first_text(project, name)
    if first:
        return first if _without_blanks(_parsed(name, first)) == _without_blanks(data) else None
    # Satchel made the file, and the host may have added this key to it.
    return "" if not shared and data.keys() == {"$schema"} else None


def _parsed(name: str, text: str) -> Json:
    text = plain(text)
    if name.endswith(".toml"):
        import tomlkit

        return tomlkit.parse(text)
    data: Json = json.loads(text.strip() or "{}")
    return data


def _written(name: str, data: Json, before: str) -> str:
    """Write settings out with the indent, escapes, line ends and BOM that the file had."""
    if name.endswith(".toml"):
        import tomlkit

        text = tomlkit.dumps(data)
    else:
        indent, escapes = re.search(r"\n([ \t]+)", before), "\\u" in before
        text = json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=escapes) + "\n"
    return "" if text.strip() in ("", "{}") else saved_like(text, before)


def _take_out(data: Json, servers: str) -> None:
    """Remove satchel's entries, and each container that held nothing else."""
    if "satchel" in data.get(servers, ()):
        del data[servers]["satchel"]
        if not data[servers]:
            del data[servers]
    events = data.get("hooks", {})
    for event, groups in list(events.items()):
        if not isinstance(groups, list) or not any(map(_our_hooks, groups)):
            continue
        for group in [each for each in groups if _our_hooks(each)]:
            group["hooks"] = [each for each in group["hooks"] if each not in _our_hooks(group)]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            del events[event]
        if not events:
            del data["hooks"]


def _our_hooks(group: object) -> list[Json]:
    hooks = group.get("hooks", []) if isinstance(group, dict) else []
    return [each for each in hooks if re.fullmatch(OUR_HOOK, each.get("command", ""), re.I)]


def _put_in(data: Json, ours: Json) -> None:
    for key, entries in ours.items():
        if key not in data:
            data[key] = entries
            continue
        for name, value in entries.items():
            data[key][name] = data[key].get(name, []) + value if key == "hooks" else value


def _without_blanks(value: object) -> object:
    if not isinstance(value, dict):
        return value
    inner = {key: _without_blanks(each) for key, each in value.items()}
    return {key: each for key, each in inner.items() if each not in ({}, [])}
