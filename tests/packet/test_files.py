"""Which files go in, which stay out, and that each one that stays out is named."""

import os

import pytest

from support import details

KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1eF3hJ5"


@pytest.fixture(params=["repo", "folder"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    "data", [b"caf\xe9", "hi".encode("utf-16"), "hi".encode("utf-16-le"), b"\x89PNG\r\n", b"PK\3\0"]
)
def test_what_is_not_utf8_is_named_and_the_rest_is_built(folder, data):
    folder.write({"lib.jar": data, "a.py": "a = 1\n"}).card("T-1", files=["lib.jar", "a.py"])
    text = folder.pack().text
    assert "lib.jar (not UTF-8 text)" in text
    assert "a = 1" in text


@pytest.mark.parametrize("text", ["\ufffd", "<p>~{ x</p>", "a" * 2000 + "’", "<|endoftext|>"])
def test_unusual_utf8_goes_in_unchanged(folder, text):
    assert text in folder.write({"a.html": text}).card("T-1", files=["a.html"]).pack().text


def test_missing_things_are_each_named_with_their_cause(repo):
    repo.write({"gone.py": "a", "a.py": "def f(): ...\n"}).commit()
    (repo.root / "gone.py").unlink()
    os.mkfifo(repo.root / "pipe")
    text = repo.card("T-1", files=["gone.py", "*.rs", "a.py::g", "pipe"]).pack().text
    assert "gone.py (no such file)" in text
    assert "*.rs (matches no file)" in text
    assert "a.py::g (no such symbol, section or line)" in text
    assert "pipe (not a regular file)" in text


def test_a_path_is_a_path_before_it_is_a_pattern(either):
    either.write({"pages/[id].tsx": "real\n", "pages/i.tsx": "decoy\n", "résumé.py": "cv\n"})
    either.write({"src/a.py": "a\n", "src/deep/b.py": "b\n", "src/mocks/m.ts": "m\n"})
    files = [
        "pages/[id].tsx",
        "src/*.py",
        "résumé.py",
        "/src/mocks/",
        f"{either.root}/src/deep/b.py",
    ]
    assert set(details(either.card("T-1", files=files).pack())) == {
        *("T-1", "pages/[id].tsx", "src/a.py", "résumé.py", "src/mocks/m.ts", "src/deep/b.py")
    }


def test_ignore_rules_apply_as_in_git(either):
    either.write(
        {".gitignore": b"# caf\xe9\nsrc/local.py\n*.tmp\n", "web/.gitignore": "out/\n!k.tmp\n"}
    )
    names = ["src/local.py", "src/a.py", "web/out/x.js", "api/out/x.js", "web/k.tmp", "api/k.tmp"]
    either.write({name: f"text of {name}\n" for name in names})
    either.card("T-1", files=["src", "web", "api"])
    got = details(either.pack(drop=["web/.gitignore"]))
    assert {ref for ref in names if ref in got} == {"src/a.py", "api/out/x.js", "web/k.tmp"}


def test_info_exclude_gives_the_same_answer_as_git(repo):
    repo.write(
        {".git/info/exclude": "*.txt\n!keep.txt\n", "d/keep.txt": "k\n", "d/drop.txt": "d\n"}
    )
    assert set(details(repo.card("T-1", files=["d"]).pack())) == {"T-1", "d/keep.txt"}


def test_a_card_cannot_pull_in_private_ignored_or_outside_files(repo, tmp_path):
    (tmp_path / "outside.txt").write_text("LEAK")
    repo.write({".gitignore": "local.py\n", "local.py": "LEAK", ".env": "LEAK", "id_rsa": "LEAK"})
    repo.write({"closed/a.py": "LEAK", ".satchel/config.toml": '[access]\nno_read = ["closed/"]'})
    (repo.root / "away.txt").symlink_to(tmp_path / "outside.txt")
    (repo.root / "alias.txt").symlink_to(repo.root / ".env")
    files = ["local.py", ".env", "id_rsa", "away.txt", "alias.txt", "../outside.txt", "closed/a.py"]
    files += [str(tmp_path / "outside.txt"), ".git/config", ".env:1", "local.py:1"]
    repo.card("T-1", f"Read {' and '.join(files)}.", files=files)
    manifest = repo.run("pack", "T-1", "--json").stdout
    assert "LEAK" not in manifest
    assert "[core]" not in manifest
    text = repo.pack().text
    for named in (".env (private file)", "local.py (ignored by git)", "away.txt (outside the"):
        assert named in text
    assert "LEAK" not in repo.run("pack", "T-1", "--add", ".env", "--add", "../outside.txt").stdout
    assert "LEAK" in repo.pack(add=["local.py"]).text  # A person may ask for an ignored file.
    assert "private file" in repo.run("show", ".env", code=2).stderr


def test_secrets_are_redacted_everywhere_before_they_are_costed(repo):
    repo.write({"a.py": f'TOKEN = "{KEY}"\n', "AGENTS.md": f"Use {KEY}.\n"}).commit()
    repo.write({"a.py": f'TOKEN = "{KEY}"\nb = 1\n', ".env": "PLAIN=hunter\n"})
    repo.card("T-0", KEY, title=KEY, status="done")
    body = f"{KEY}\n## Acceptance criteria\n- {KEY}"
    repo.card("T-1", body, title=KEY, depends_on=["T-0", KEY], files=["a.py", KEY], labels=[KEY])
    for command in (
        ("pack", "T-1", "--json", "--diff", "--note", KEY),
        ("pack", "--text", KEY),
        ("tasks",),
        ("tasks", "--json"),
        ("show", "T-1"),
        ("show", "diff:HEAD"),
        ("why", "T-1", "T-0"),
    ):
        done = repo.run(*command)
        assert KEY not in done.stdout + done.stderr, command
        assert "hunter" not in done.stdout
        assert "[REDACTED]" in done.stdout, command
    assert KEY not in repo.run("check", code=1).stdout


def test_paths_that_the_text_names_are_candidates(folder):
    folder.write(
        {"src/money.py": "def cents(): ...\n\ndef other(): ...\n", "src/ui/app.ts": "ui\n"}
    )
    folder.write({"a/x.py": "1\n", "b/x.py": "2\n"})
    folder.card("T-1", "See `src/money.py::cents`, (app.ts:3), x.py and https://a.invalid/a/x.py.")
    assert set(details(folder.pack())) == {"T-1", "src/money.py::cents", "src/ui/app.ts"}


@pytest.mark.parametrize("flags", [(), ("--format", "xml"), ("--json",)])
def test_a_packet_does_not_contain_the_last_one(repo, flags):
    repo.write({"a.py": "a = 1\n"}).card("T-1", files=["."])
    before = repo.run("pack", "T-1", *flags).stdout
    repo.run("pack", "T-1", *flags, "-o", "packet.txt")
    assert (
        (repo.root / "packet.txt").read_text() == before == repo.run("pack", "T-1", *flags).stdout
    )


def test_a_repository_cannot_make_satchel_run_a_command(repo, tmp_path):
    repo.write({"a.py": "a = 1\n", ".gitattributes": "* filter=x diff=x\n"}).commit()
    for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        repo.git("config", key, f"touch {tmp_path}/ran; cat")
    repo.write({"a.py": "a = 2\n"}).card("T-1", files=["a.py"])
    assert "a.py (stored through a git filter)" in repo.run("pack", "T-1", "--diff").stdout
    assert not (tmp_path / "ran").exists()
