"""A person's own preferences for the workbench."""

from satchel.records.errors import Failed
from satchel.sources.places import personal_folder
from satchel.sources.saved import plain, read_as_saved, saved_like
from satchel.sources.themes import Colors, load_themes
from satchel.store.folders import write_atomically

__all__ = ["Colors", "load_themes", "save_theme"]


def save_theme(name: str) -> None:
    """Make a theme the user's default, and keep the rest of their settings as written."""
    import tomlkit

    file = (personal_folder() / "config.toml").resolve()  # A dotfile link stays a link.
    try:
        before = read_as_saved(file, str(file))
        settings = tomlkit.parse(plain(before))
        settings["theme"] = name
        write_atomically(file, saved_like(tomlkit.dumps(settings), before))
    except (OSError, ValueError) as error:
        raise Failed(f"Cannot save the theme: {error}.", remedy=f"Check {file}.") from error
