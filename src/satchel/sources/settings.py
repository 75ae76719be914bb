"""Personal and project settings, checked when they change and cached between."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from msgspec import Struct

from satchel.records import limits
from satchel.records.errors import SatchelError
from satchel.records.settings import Access, Budget, Settings
from satchel.records.tasks import Problem
from satchel.sources.files import Tree, read_text
from satchel.sources.globs import is_valid
from satchel.sources.places import personal_folder

PROJECT_FILE = ".satchel/config.toml"
PERSONAL_ONLY = ("agents",)  # A repository must never be able to name a command to run.


class Loaded(Struct, frozen=True):
    settings: Settings
    problems: tuple[Problem, ...] = ()


def load_settings(root: Path) -> Loaded:
    """Lay the project's settings over the personal ones.

    A file that cannot be understood is an error: carrying on would ignore its access catalog.
    """
    personal = str(personal_folder() / "config.toml")
    names = [name for name in (personal, PROJECT_FILE) if (root / name).exists()]
    if not names:
        return Loaded(Settings())
    tree = Tree(root)
    return tree.cache.one("settings", tree.stamp(*names), Loaded, lambda: _check(root, names))


def read_toml(file: Path, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(file, name))
    except (ValueError, RecursionError) as error:
        raise SatchelError(f"{name} is not valid TOML: {error}.", remedy="Correct it.") from error


def _check(root: Path, names: list[str]) -> Loaded:
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(Settings)
    merged = asdict(Settings())
    problems = []
    for name in names:
        data = {key.lower(): value for key, value in read_toml(root / name, name).items()}
        try:
            given = adapter.validate_python(data)
            Budget.parse(data.get("budget", 1))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"][: 2 if first["loc"][0] == "access" else 1]))
            cause = first["msg"].replace("tuple", "list")
            raise SatchelError(
                f"{name}: {key}: {cause}.", remedy="Correct or remove it."
            ) from error
        except SatchelError as error:
            raise SatchelError(f"{name}: {error.problem}", remedy=error.remedy) from error
        for pattern in (*given.access.no_read, *given.access.no_write):
            if not is_valid(pattern):
                remedy = f"Write it as in a .gitignore, with at most {limits.WILDCARDS} wildcards."
                raise SatchelError(f"{name}: {pattern} is not a usable glob.", remedy=remedy)
        strays = [key for key in data if key not in merged]
        strays += [f"access.{key}" for key in data.get("access", {}) if key not in merged["access"]]
        problems += [Problem(f"{name}:1", f"unknown setting {key}") for key in strays]
        for key in merged.keys() & data.keys():
            if key == "access":  # Catalogs add up, so a project cannot lift a personal limit.
                for each in fields(Access):
                    merged[key][each.name] = (
                        *getattr(given.access, each.name),
                        *merged[key][each.name],
                    )
            elif key in PERSONAL_ONLY and name == PROJECT_FILE:
                problems.append(Problem(f"{name}:1", f"{key} is read from personal settings only"))
            else:
                merged[key] = getattr(given, key)
    return Loaded(adapter.validate_python(merged), tuple(problems))
