"""Keep a paste whole when it holds escape bytes, as a coloured log does."""

from collections.abc import Iterable

from textual import _xterm_parser
from textual.message import Message

from satchel.records.text import printable

ESCAPE = "\x1b"
START, END = f"{ESCAPE}[200~", f"{ESCAPE}[201~"


class PasteParser(_xterm_parser.XTermParser):
    """A parser of terminal input that replaces each escape byte inside a paste with `␛`.

    A terminal puts START and END around pasted text. Textual reads any other escape between them as
    the start of a key, so the rest of the paste would run as commands.
    """

    _pasting = False
    _recent = ""  # Outside a paste, the last characters read. Inside, what may begin its end.

    def feed(self, data: str) -> Iterable[Message]:
        safe = "".join(map(self._made_safe, data))
        return super().feed(safe) if safe or not data else ()  # To feed nothing ends the input.

    def _made_safe(self, character: str) -> str:
        """Return the text to pass on to Textual for one character.

        Inside a paste, characters that may be the start of END are held back until it is clear
        whether they are.
        """
        recent = self._recent + character
        if not self._pasting:
            self._pasting = recent.endswith(START)
            self._recent = "" if self._pasting else recent[-len(START) :]
            return character
        if recent == END:
            self._pasting, self._recent = False, ""
            return END
        if END.startswith(recent):
            self._recent = recent
            return ""
        self._recent = ESCAPE if character == ESCAPE else ""
        return recent.removesuffix(self._recent).replace(ESCAPE, printable(ESCAPE))


def guard_pastes() -> None:
    """Make Textual use PasteParser.

    Call this before an App is made. Its driver imports the parser then, and offers no hook.
    """
    _xterm_parser.XTermParser = PasteParser  # type: ignore[misc]
