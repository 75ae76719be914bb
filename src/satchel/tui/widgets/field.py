"""One line to type in."""

from textual.widgets import Input

from satchel.records.text import printable


class LineInput(Input):
    """A text field that shows control characters as signs, and tabs as spaces."""

    def __init__(self, value: str = "", *, placeholder: str = "") -> None:
        super().__init__(value, placeholder=placeholder, max_length=1000)
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        return printable(value).replace("\t", " ")
