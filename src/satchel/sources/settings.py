"""Loads the personal settings and a project's, and merges them.

Pydantic validates the files, and is slow to import. So the result is cached, and Pydantic is loaded
only when one of the files has changed.
"""

import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import fields

from satchel.records import limits
from satchel.records.errors import SatchelError
from satchel.records.settings import Access, Budget, Settings
from satchel.records.tasks import Problem
from satchel.sources.globs import is_valid
from satchel.sources.places import SETTINGS_FILE, personal_folder
from satchel.sources.text_files import read_text
from satchel.store.cache import CACHE_FOLDER, Cache, joint_stamp, stamp

if TYPE_CHECKING:
    from pydantic import BaseModel

# A repository must never be able to name a command to run, nor who is sent its code.
PERSONAL_ONLY = ("agent", "agents", "scout_agent", "scout_model", "scouts")


class LoadedSettings(Struct, frozen=True):
    settings: Settings
    problems: tuple[Problem, ...] = ()


def load_settings(root: Path, folder: Path | None = None) -> LoadedSettings:
    """Return the personal settings, overridden by those of the project or of another `folder`.

    A file that cannot be understood raises an error, since carrying on would ignore its access
    catalog. An unknown key is only reported as a problem.
    """
    personal = str(personal_folder() / "config.toml")
    shared = Path(os.path.relpath((folder or root) / SETTINGS_FILE, root)).as_posix()
    names = [name for name in (personal, shared) if (root / name).exists()]
    if not names:
        return LoadedSettings(Settings())
    key = f"settings-{zlib.crc32(os.fsencode(shared)):08x}"
    inputs = joint_stamp([stamp(root / name) for name in names])
    return Cache(root / CACHE_FOLDER).get_or_compute(
        key, inputs, LoadedSettings, lambda: _merge_files(root, names)
    )


def read_toml(file: Path, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(file, name))
    except (ValueError, RecursionError) as error:
        raise SatchelError(f"{name} is not valid TOML: {error}.", remedy="Correct it.") from error


def _merge_files(root: Path, names: list[str]) -> LoadedSettings:
    """Validate and merge settings files, of which the later ones take precedence.

    The personal file is the one whose name is absolute.
    """
    merged: dict[str, Any] = {}
    access: dict[str, tuple[str, ...]] = {}
    problems = []
    for name in names:
        data = {key.lower(): value for key, value in read_toml(root / name, name).items()}
        given = _validated(data, name)
        catalog = given.pop("access", {})
        problems += [Problem(f"{name}:1", f"unknown setting {key}") for key in _unknown_keys(data)]
        for key, entries in catalog.items():  # They add up: a project cannot lift a personal limit.
            access[key] = (*entries, *access.get(key, ()))
        for key, value in given.items():
            if key in PERSONAL_ONLY and not os.path.isabs(name):
                problems.append(Problem(f"{name}:1", f"{key} is read from personal settings only"))
            else:
                merged[key] = value
    return LoadedSettings(Settings(**merged, access=Access(**access)), tuple(problems))


def _unknown_keys(data: dict[str, Any]) -> list[str]:
    keys = [key for key in data if key not in Settings.__struct_fields__]
    in_access = [key for key in data.get("access", {}) if key not in Access.__struct_fields__]
    return keys + [f"access.{key}" for key in in_access]


def _validated(data: dict[str, Any], name: str) -> dict[str, Any]:
    """Return the known settings that one file gives, or raise an error that names the key."""
    from pydantic import ValidationError

    try:
        given = _model(Settings).model_validate(data).model_dump(exclude_unset=True)
        Budget.parse(data.get("budget", 1))
    except ValidationError as error:
        first = error.errors()[0]
        location = first["loc"]
        depth = 2 if location[0] == "access" else 1  # The rest is an index or a type's name.
        key = ".".join(map(str, location[:depth]))
        cause = first["msg"].replace("tuple", "list")
        raise SatchelError(f"{name}: {key}: {cause}.", remedy="Correct or remove it.") from error
    except SatchelError as error:
        raise SatchelError(f"{name}: {error.problem}", remedy=error.remedy) from error
    access = Access(**given.get("access", {}))
    for pattern in (*access.no_read, *access.no_write):
        if not is_valid(pattern):
            remedy = f"Write it as in a .gitignore, with at most {limits.WILDCARDS} wildcards."
            raise SatchelError(f"{name}: {pattern} is not a usable glob.", remedy=remedy)
    return given


def _model(record: type[Struct]) -> "type[BaseModel]":
    """Make the model that checks a record's fields. Any of them may be left out."""
    from pydantic import create_model

    definitions: dict[str, Any] = {}
    for field in fields(record):
        annotation = _model(Access) if field.type is Access else field.type
        definitions[field.name] = (annotation, None)
    return create_model(record.__name__, **definitions)
