"""How the work tree differs from a revision, without the files that may not be shown."""

from satchel.records.errors import SatchelError, Unreadable
from satchel.sources.files import EARLIER_PACKET, Tree, split_lines

AT_ONCE = 200  # Paths on one command line.


def diff_text(tree: Tree, revision: str) -> tuple[str, list[str]]:
    """Return the diff, new files included and not yet redacted, and the paths withheld from it."""
    git = tree.git
    if not (commit := git.commit(revision)):
        raise SatchelError(
            f"There is no commit {revision} to compare with.",
            remedy="Name a revision of this git repository, or leave out --diff.",
        )
    options = ("--relative", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/", commit, "--")
    changed = git.names("diff", "--name-only", *options) or []
    withheld = [path for path in changed if tree.refusal(path)]
    shown = sorted(set(changed) - set(withheld))
    parts = [
        (git.run("diff", *options, *shown[at : at + AT_ONCE]) or b"").decode(errors="replace")
        for at in range(0, len(shown), AT_ONCE)
    ]
    for path in git.names("ls-files", "-o", "--exclude-standard") or []:
        try:
            if lines := split_lines(tree.read(path)):
                parts.append(
                    f"diff --git a/{path} b/{path}\nnew file\n@@ -0,0 +1,{len(lines)} @@\n"
                )
                parts += [f"+{line}" for line in lines]
        except Unreadable as error:
            if error.cause != EARLIER_PACKET:
                withheld.append(path)
    return "".join(parts).replace("\r\n", "\n"), withheld
