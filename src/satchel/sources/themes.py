"""The workbench's themes: those that ship, and the user's own."""

import re
from pathlib import Path

from msgspec import Struct

from satchel.records.errors import SatchelError
from satchel.records.tasks import Problem
from satchel.sources.places import personal_folder, shipped
from satchel.sources.settings import read_toml

COLOR = re.compile(r"#[0-9a-fA-F]{6}")


class Colors(Struct, frozen=True):
    """One theme: a colour for every role."""

    name: str
    dark: bool
    roles: dict[str, str]


def load_themes() -> tuple[dict[str, Colors], list[Problem]]:
    """Return every theme by name, and a problem for each personal theme that is not valid.

    A personal theme takes the colours that it leaves out from the built-in `dark` or `light`.
    """
    built_in = {}
    for file in sorted(shipped("themes").glob("*.toml")):
        data = read_toml(file, file.name)
        built_in[file.stem] = Colors(file.stem, data["dark"], data["colors"])
    themes, problems = dict(built_in), []
    for file in sorted((personal_folder() / "themes").glob("*.toml")):
        try:
            themes[file.stem] = _personal_theme(file, built_in)
        except SatchelError as error:
            problems.append(Problem(f"{file}:1", f"{error.problem} {error.remedy}"))
    return themes, problems


def _personal_theme(file: Path, built_in: dict[str, Colors]) -> Colors:
    data = read_toml(file, file.name)
    dark, colors = data.pop("dark", True), data.pop("colors", {})
    if data or not isinstance(dark, bool) or not isinstance(colors, dict):
        raise SatchelError(
            f"{file.name} is not a theme.", remedy="It may hold `dark = true` and a [colors] table."
        )
    base = built_in["dark" if dark else "light"].roles
    for role, color in colors.items():
        if role not in base:
            raise SatchelError(f"{role} is not a role.", remedy=f"Use one of: {', '.join(base)}.")
        if not COLOR.fullmatch(str(color)):
            raise SatchelError(f"{role} is not a colour.", remedy='Write it as "#rrggbb".')
    return Colors(file.stem, dark, base | colors)
