"""Whatever could hold the project's code is either indexed or named with its cause."""

import os

import pytest

from satchel.records.unsearched import Skip
from support import Repo

MONEY = {"shop/__init__.py": "", "shop/money.py": "def cents(value):\n    return value\n"}
USER = "from shop.money import cents\n\ndef pay():\n    return cents(1)\n"


def unsearched(repo):
    """Return the gaps by path, having checked that a warm cache gives the same."""
    cold, warm = (repo.project().index.unsearched() for _ in range(2))
    assert cold == warm
    return {each.path: each.cause for each in cold}


@pytest.fixture
def shop(repo):
    repo.write(MONEY).commit()
    return repo


def test_images_lock_files_cards_and_deleted_files_are_no_gap(shop):
    shop.write({"a.png": b"\x89PNG\0", "uv.lock": "", "tool": b"\x7fELF\0", ".env": "A=1\n"})
    shop.write({"gone.py": ""}).card("T-1").commit()
    (shop.root / "gone.py").unlink()
    (shop.root / "alias.py").symlink_to("shop/money.py")
    assert unsearched(shop) == {}


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("old.py", b"# caf\xe9\n", Skip.NOT_UTF8),
        ("Wide.cs", "class Wide {}".encode("utf-16"), Skip.NOT_UTF8),
        ("deploy", b"#!/bin/sh\n# caf\xe9\n", Skip.NOT_UTF8),
        ("table.py", "x = 1\n" * 200_000, Skip.TOO_LARGE),
        ("client.py", "# @generated\n", Skip.GENERATED),
        ("api_pb2.py", "", Skip.GENERATED),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_file_is_named_until_it_is_gone(shop, path, content, cause):
    assert unsearched(shop.write({path: content})) == {path: cause}
    (shop.root / path).unlink()
    assert unsearched(shop) == {}


def test_a_file_that_is_saved_again_as_utf8_is_searched(shop):
    assert unsearched(shop.write({"old.py": b"# caf\xe9\n"}))
    assert not unsearched(shop.write({"old.py": "# café\n"}))
    assert "old.py" in shop.project().index


def test_a_nested_repository_and_a_submodule_are_named(shop, tmp_path):
    for folder in (shop.root / "api", tmp_path / "library"):
        inner = Repo(folder)
        inner.git("init", "-q")
        inner.write({"pay.py": USER}).commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../library", "lib")
    assert unsearched(shop) == {"api/": Skip.NESTED, "lib/": Skip.SUBMODULE}


def test_a_sparse_checkout_names_the_folders_that_it_lacks(shop):
    shop.write({"web/a.py": USER, "web/deep/b.py": USER}).commit()
    shop.git("sparse-checkout", "set", "shop")
    assert unsearched(shop) == {"web/": Skip.SPARSE}
    shop.git("sparse-checkout", "disable")
    assert unsearched(shop) == {}


def test_a_linked_folder_outside_the_project_is_named(shop, tmp_path):
    Repo(tmp_path / "common").write({"pay.py": USER})
    os.symlink(tmp_path / "common", shop.root / "common")
    assert unsearched(shop) == {"common/": Skip.LINKED_OUT}


def test_a_vendor_folder_is_indexed_while_it_imports_the_project(shop):
    shop.write({"shop/vendor/payouts.py": "import json\n", "shop/vendor/terms.py": ""})
    assert unsearched(shop) == {"shop/vendor/": Skip.VENDORED}
    shop.write({"shop/vendor/payouts.py": USER})
    assert unsearched(shop) == {}
    index = shop.project().index
    assert [edge.source for edge in index.importers("shop/money.py")] == ["shop/vendor/payouts.py"]
    assert "shop/vendor/terms.py" in index
    shop.write({"shop/vendor/payouts.py": "import json\n"})
    assert unsearched(shop) == {"shop/vendor/": Skip.VENDORED}


def test_a_library_beside_the_projects_own_vendor_code_stays_out(shop):
    shop.write({"vendor/glue.py": USER, "vendor/six/LICENSE": "MIT", "vendor/six/six.py": ""})
    assert unsearched(shop) == {"vendor/six/": Skip.VENDORED}
    assert "vendor/glue.py" in shop.project().index
