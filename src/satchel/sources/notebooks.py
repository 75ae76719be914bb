"""Turns a Jupyter notebook into text: its cells, without their outputs.

The text is a script in the "percent" format that editors know, where `# %%` opens each cell. All
the rest of satchel sees this text in place of the file, so a line number in a notebook refers to
it, and not to the JSON.
"""

import re

import msgspec
from msgspec import Struct

from satchel.records.errors import Cause, Unreadable

EMBEDDED_DATA = r"(?<=;base64,)[\w+/=]{100,}"  # An image pasted into a cell.
# After these, a cell is still Python. After any other, such as `%%bash`, it is not.
PYTHON_MAGICS = ("%%time", "%%capture", "%%prun", "%%debug")


class Cell(Struct):
    cell_type: str
    source: str | list[str] = ""


class Kernel(Struct):
    language: str = ""


class LanguageInfo(Struct):
    name: str = ""


class Metadata(Struct):
    kernelspec: Kernel | None = None
    language_info: LanguageInfo | None = None


class Notebook(Struct):
    """Only what is read. The decoder skips the outputs without building them."""

    cells: list[Cell]
    metadata: Metadata | None = None

    @property
    def language(self) -> str:
        metadata = self.metadata or Metadata()
        kernel, info = metadata.kernelspec or Kernel(), metadata.language_info or LanguageInfo()
        return (kernel.language or info.name or "python").lower()


def cells_as_text(saved: str, name: str) -> str:
    """Return the cells of a saved notebook, or raise Unreadable under `name`."""
    if not saved.strip():
        return ""
    try:
        notebook = msgspec.json.decode(saved, type=Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(name, Cause.NOT_A_NOTEBOOK) from error
    numbered = enumerate(notebook.cells, 1)
    return "\n".join(_cell_text(cell, number, notebook.language) for number, cell in numbered)


def _cell_text(cell: Cell, number: int, language: str) -> str:
    """Write one cell under its `# %%` line.

    A cell that is not Python has its kind in brackets, as in `# %% cell 2 [markdown]`. The lines of
    a cell that is not code become comments.
    """
    source = re.sub(EMBEDDED_DATA, "...", "".join(cell.source)).replace("\0", "")
    lines = re.split(r"\r\n|[\r\n]", source.rstrip()) if source.strip() else []
    kind = language if cell.cell_type == "code" else cell.cell_type
    if cell.cell_type != "code":
        lines = [f"# {line}".rstrip() for line in lines]
    elif source.startswith("%%") and not source.startswith(PYTHON_MAGICS):
        kind = source.split()[0].removeprefix("%%")
    label = "" if kind.startswith("python") else f" [{' '.join(kind.split())}]"
    return "".join(f"{line}\n" for line in [f"# %% cell {number}{label}", *lines])
