"""The guard: find what there is to object to in the acts of a tool call.

It never approves anything. An act that it has no objection to is left to the host's own rules.
Grants are not considered here: see `grants`.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from satchel.govern.claims import describe_scope, holder_of, may_write, rival_claims
from satchel.govern.paths import (
    ANY_DEPTH,
    DEVICES,
    SECRET,
    UNKNOWN,
    holds_secrets,
    is_generated,
    is_protected,
    is_scratch,
    resolve_links,
    with_folder_slash,
)
from satchel.govern.policy import Policy
from satchel.records.calls import CHANGES_FILES, RECURSIVE_DELETE, Act
from satchel.records.govern import NOTES_ONLY_PHASES, Claim, Right
from satchel.sources.paths import relative

NOTE_ENDS = (".md", ".markdown", ".mdx", ".rst", ".adoc")
BY_A_PERSON = "Only a person may do that, in a terminal of their own."
CATALOG = "A person can change [access] in satchel's settings."
EFFECTS = {
    "remote": "changes something beyond this machine",
    "destructive": "may destroy work for good",
    "secret": "shows a secret",
}


class Objection(Struct, frozen=True):
    """Why an act may not pass."""

    why: str
    right: Right | None = None  # The kind of grant that lifts it; None if nothing does.
    target: str = ""  # What such a grant would name: a path, a remote or a command.
    what: str = ""  # The words of the command that do it.
    remedy: str = BY_A_PERSON  # Shown where no grant can be offered.


class Guard(Struct, frozen=True):
    """The limits on one agent."""

    root: Path
    state: Path  # The journal's folder.
    policy: Policy
    claims: Sequence[Claim]  # Of every task.
    claim: Claim | None  # The agent's own; None if it works on no task.

    def objections(self, acts: Sequence[Act]) -> Iterator[Objection]:
        """Yield the objections to the acts of one tool call. The same one may come twice."""
        for act in acts:
            if act.kind in ("read", "use"):
                yield from self._check_read(act)
            elif act.kind in CHANGES_FILES:
                yield from self._check_change(act)
            elif act.kind == "commit":
                yield from self._check_commit(act, acts)
            elif act.kind in ("remote", "destructive", "secret"):
                yield from self._needs_grant(act.kind, act)
            elif act.kind == "policy":
                yield Objection(f"An agent may not change its own limits ({act.what}).")
            elif self.claim and self._escapes_claim(act, self.claim):
                yield Objection(f"An agent may not change its own task or phase ({act.what}).")

    def _escapes_claim(self, act: Act, claim: Claim) -> bool:
        """Tell whether an act would free the agent from its phase or its claim."""
        if act.kind == "phase":
            return claim.phase in NOTES_ONLY_PHASES and act.target not in NOTES_ONLY_PHASES
        is_same_task = act.target.casefold() == claim.task.casefold()
        return act.kind == "claim" and not (act.what == "satchel start" and is_same_task)

    def _needs_grant(self, right: Right, act: Act) -> Iterator[Objection]:
        shown = f"{act.what} ({act.target})" if act.target else act.what
        yield Objection(f"{shown} {EFFECTS[right]}.", right, act.target or act.what, act.what)

    def _check_read(self, act: Act) -> Iterator[Objection]:
        """Object to reading a closed or secret file, by a link's own name or by its target's."""
        target_and_link = (resolve_links(act.target), resolve_links(act.target, follow=False))
        for path in dict.fromkeys(target_and_link):
            name = relative(path, self.root)
            is_reached = act.kind == "read" or os.path.exists(path)
            if is_reached and self.policy.forbids_reading(path):
                yield Objection(f"The access catalog closes {name or path}.", remedy=CATALOG)
            elif act.kind == "read" and holds_secrets(path):
                yield Objection(f"{name or path} holds secrets.", "secret", name or path)

    def _check_change(self, act: Act) -> Iterator[Objection]:
        """Object to changing a protected, closed or out-of-scope file, or many files at once."""
        if _changes_no_file(act):
            return
        path = resolve_links(act.target, follow=act.kind == "write")
        name = relative(path, self.root)
        shown = _shown(name, path)
        if name == ".satchel/cache" and act.kind == "bulk_delete":
            return  # Its files are protected, but it is safe to delete as a whole.
        spellings = {path.removesuffix(f"/{ANY_DEPTH}/*"), os.path.normpath(act.target)}
        if any(map(self._is_protected, spellings)):
            yield Objection(f"{shown} holds satchel's settings, journal or hooks.")
        elif self.policy.forbids_writing(path):
            yield Objection(f"The access catalog forbids changing {shown}.", remedy=CATALOG)
        elif self._is_disposable(act, name, path):
            return
        elif _in_bulk(act, path):
            why = f"{act.what} on {shown} may destroy work for good."
            yield Objection(why, "destructive", shown, act.what)
        if self.claim and UNKNOWN not in path:
            yield from self._check_scope(self.claim, name, path)

    def _is_protected(self, path: str) -> bool:
        """Tell whether a path is satchel's own, in any project or worktree that binds the agent."""
        main_worktree = self.state.parent.parent
        roots = [str(root) for root in (self.root, *self.root.parents, main_worktree)]
        roots += self.policy.limited_folders(path)
        roots += [claim.root for claim in self.claims]
        folders = [str(self.state)]
        if self.policy.personal:
            folders.append(self.policy.personal)
        return is_protected(path, roots, folders)

    def _is_disposable(self, act: Act, name: str | None, path: str) -> bool:
        """Tell whether a path is a temporary file or build output, which may be changed freely."""
        if name is None:
            return is_scratch(path, self.root)
        # `what` is empty for an editing tool, which is never used to make build output.
        return bool(act.what) and is_generated(name, self.root)

    def _check_scope(self, claim: Claim, name: str | None, path: str) -> Iterator[Objection]:
        """Check a write against the claim. `name` is `path` in the project; None outside it."""
        if name is None:
            yield Objection(f"{path} is outside the worktree of {claim.task}.", "write", path)
            return
        shown, tested = name or ".", with_folder_slash(name, path)
        is_note = name.lower().endswith(NOTE_ENDS)
        is_notes_phase = claim.phase in NOTES_ONLY_PHASES
        if is_notes_phase and not is_note:
            why = f"{claim.task} is in {claim.phase}, which changes only notes, and not {shown}."
        elif may_write(claim, self.claims, tested):
            return
        elif holder := holder_of(claim, self.claims, tested):
            why = f"{holder.owner} holds {shown} for {holder.task}."
        elif is_notes_phase or name.startswith(".satchel/notes/") or path == claim.card:
            return  # A note, or the task's own card, may lie outside the scope.
        else:
            scope = describe_scope(claim, self.claims)
            why = f"{shown} is outside the write scope of {claim.task} ({scope})."
        yield Objection(why, "write", shown)

    def _check_commit(self, commit: Act, acts: Sequence[Act]) -> Iterator[Objection]:
        """Check the files that a commit would take in, which only git knows."""
        claim = self.claim
        if not claim or not self._is_restricted(claim):
            return
        files = self._files_to_commit(acts)
        for name in files:
            if not name.startswith(".satchel/"):
                yield from self._check_scope(claim, name, str(self.root / name))
        if claim.phase in NOTES_ONLY_PHASES and not files:
            why = f"{claim.task} is in {claim.phase}, which changes only notes ({commit.what})."
            yield Objection(why, "write", commit.what)

    def _is_restricted(self, claim: Claim) -> bool:
        """Tell whether a scope or a phase keeps a claim from changing some of the files."""
        has_scopes = claim.scope.names or rival_claims(claim, self.claims)
        return bool(has_scopes) or claim.phase in NOTES_ONLY_PHASES

    def _files_to_commit(self, acts: Sequence[Act]) -> list[str]:
        """List what is staged already, and what the same tool call would stage."""
        from satchel.sources.git import Git

        git = Git(self.root)
        stages_tracked = any(act.kind == "stage_tracked" for act in acts)
        files = git.changed("HEAD" if stages_tracked else "--cached") or []
        named = [resolve_links(act.target or str(self.root)) for act in acts if act.kind == "stage"]
        paths = [path for path in named if relative(path, self.root) is not None]
        if paths:
            files += git.names("ls-files", "-mo", "--exclude-standard", "--", *paths) or []
        return files


def _changes_no_file(act: Act) -> bool:
    """Tell whether an act's target is a device such as /dev/null, or a branch to check out."""
    _, local = os.path.splitdrive(act.target)  # On Windows, /dev/null has gained a drive.
    return local.startswith(DEVICES) or (act.kind == "revert" and not os.path.lexists(act.target))


def _shown(name: str | None, path: str) -> str:
    """Spell a path for a message: by its `name` in the project, with `$…` for unknown parts."""
    shown = path if name is None else name or "."
    return shown.replace(SECRET, UNKNOWN).replace(UNKNOWN, "$…")


def _in_bulk(act: Act, path: str) -> bool:
    """Tell whether an act wipes out more than single, named files: a folder, a search or a disk."""
    if act.kind == "bulk_delete":
        return act.what != RECURSIVE_DELETE or not (os.path.isfile(path) or os.path.islink(path))
    if act.kind == "revert":
        return os.path.isdir(path)
    if act.kind == "delete":
        return ANY_DEPTH in path and act.what != "mv"
    return path.startswith("/dev/")
