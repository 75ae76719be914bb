"""The tasks that stand around one, through the files that it imports."""

import pytest

from satchel.actions.overview import neighbours


@pytest.mark.parametrize(
    ("status", "others", "shown"), [("done", 0, True), ("done", 3, False), ("todo", 3, True)]
)
def test_a_finished_task_that_lists_many_files_provides_none_of_them(repo, status, others, shown):
    files = ["money.py", *(f"other{number}.py" for number in range(others))]
    repo.write(dict.fromkeys(files, "CENT = 1\n") | {"export.py": "from money import CENT\n"})
    repo.card("T-1", files=["export.py"]).card("T-2", status=status, files=files)
    branches = neighbours(repo.project(), repo.pack(), imports=True)
    assert (("T-2", "imports") in [(each.id, each.relation) for each in branches]) == shown
