"""A notebook is its cells, with the same line numbers wherever satchel speaks of it."""

import json

import pytest

from satchel.actions.impact import impact
from satchel.index.parse import parse
from satchel.records.errors import Unreadable
from satchel.sources.diff import diff_text
from satchel.sources.notebooks import cells_as_text


def notebook(*sources, output="", language="python"):
    outputs = [{"output_type": "display_data", "data": {"image/png": output}}]
    cells = [
        {"cell_type": "code", "source": source.splitlines(keepends=True), "outputs": outputs}
        for source in sources
    ]
    title = {"cell_type": "markdown", "source": "Churn\r\nby month"}
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": [title, *cells], "metadata": metadata}, indent=1)


CELLS = (
    "%matplotlib inline\nfrom money import cents",
    "%%bash\nif true; then\ndef no",
    "def churn(rows):\n    !ls (\n    return cents(rows)",
)


def test_cells_are_numbered_and_those_that_are_not_python_say_so():
    assert cells_as_text(notebook("x = 1\n", "%%bash\nls", output="PNG"), "a.ipynb") == (
        "# %% cell 1 [markdown]\n# Churn\n# by month\n\n# %% cell 2\nx = 1\n\n"
        "# %% cell 3 [bash]\n%%bash\nls\n"
    )


def test_a_notebook_with_large_outputs_is_indexed_and_followed(folder):
    files = {
        "money.py": "def cents(x): ...\n",
        "study.ipynb": notebook(*CELLS, output="A" * 1_000_000),
        "report.ipynb": notebook("%run ./study.ipynb", "churn([])"),
    }
    project = folder.write(files).project()
    [symbol] = project.index.symbols("study.ipynb")
    lines = project.tree.read("study.ipynb").split("\n")
    assert lines[symbol.start - 1 : symbol.end] == ["# %% cell 4", *CELLS[2].split("\n")]
    reached = impact(project, ["money.py::cents"]).files
    assert {"study.ipynb", "report.ipynb"} <= {row.ref for row in reached}


def test_another_kernel_is_not_read_as_python():
    parsed = parse("a.ipynb", cells_as_text(notebook("x = 1", language="R"), "a.ipynb"))
    assert (parsed.symbols, parsed.imports) == ((), ())


def test_a_diff_shows_the_cells_that_changed_and_no_outputs(repo):
    repo.write({"a.ipynb": notebook("a = 1", "b = 2", "c = 3", output="OLD")}).commit()
    repo.write({"a.ipynb": notebook("a = 4", "b = 2", "c = 5", output="NEW")})
    lines = diff_text(repo.project().tree, "HEAD")[0].split("\n")
    changed = [line for line in lines if line.startswith(("-", "+"))]
    assert changed == ["-a = 1", "+a = 4", "-c = 3", "+c = 5"]


@pytest.mark.parametrize("saved", ["<<<<<<< HEAD\n{}", "{}", '{"cells": [1]}'])
def test_a_broken_notebook_is_named_as_one(saved):
    with pytest.raises(Unreadable, match="not a valid Jupyter notebook"):
        cells_as_text(saved, "a.ipynb")
