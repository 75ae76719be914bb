"""How the work tree differs from a revision, without the files that may not be shown."""

from satchel.records.errors import SatchelError, Unreadable
from satchel.sources.files import EARLIER_PACKET, Tree, split_lines
from satchel.sources.git import Git

AT_ONCE = 200  # Paths on one command line.
KEY_OPENING = "-----BEGIN.*PRIVATE KEY"
LEFT_TO_GIT = ("no such file", "not a regular file", "not UTF-8 text")  # It sums these up well.


def diff_text(tree: Tree, revision: str) -> tuple[str, list[str]]:
    """Return the diff, new files included and not yet redacted, and the paths withheld from it."""
    git = tree.git
    if not (commit := git.commit(revision)):
        raise SatchelError(
            f"There is no commit {revision} to compare with.",
            remedy="Name a revision of this git repository, or leave out --diff.",
        )
    changed = git.changed(commit) or []
    new = set(git.untracked())
    shown, added, withheld = [], [], []
    for path in [*changed, *sorted(new)]:
        try:
            lines = split_lines(tree.read(path))
        except Unreadable as error:
            if error.cause in LEFT_TO_GIT and path not in new:
                shown.append(path)
            elif error.cause != EARLIER_PACKET:
                withheld.append(path)
            continue
        if path not in new:
            shown.append(path)
        elif lines:
            added.append(f"diff --git a/{path} b/{path}\nnew file\n@@ -0,0 +1,{len(lines)} @@\n")
            added += [f"+{line}" for line in lines]
    parts = [_diff(git, commit, shown[at : at + AT_ONCE]) for at in range(0, len(shown), AT_ONCE)]
    return "".join(parts + added).replace("\r\n", "\n"), withheld


def _diff(git: Git, commit: str, paths: list[str]) -> str:
    """A file that holds a private key is given whole: a key is only known by its first line."""
    search = ("-lG", "--no-color", "--no-full-name", "-e", KEY_OPENING)
    found = git.names("grep", *search, commit, "--", *paths) or []
    keyed = {name.removeprefix(f"{commit}:") for name in found}
    keyed.update(git.names("grep", *search, "--", *paths) or [])
    options = ("--relative", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/", commit, "--")
    groups = {"-U3": set(paths) - keyed, "-U9999999": keyed}
    diffs = (git.run("diff", size, *options, *names) for size, names in groups.items() if names)
    return b"".join(filter(None, diffs)).decode(errors="replace")
