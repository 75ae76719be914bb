"""The settings, as `config.toml` spells them. Every one is optional."""

from msgspec import Struct, field

from satchel.records import limits
from satchel.records.errors import SatchelError


class Budget(Struct, frozen=True):
    """The cap on a packet's final text."""

    limit: int
    unit: str = "chars"  # Or "tokens".

    @classmethod
    def parse(cls, typed: int | str) -> "Budget":
        """Read `6000`, `6,000`, `32k` or `8000t`."""
        text = str(typed).strip().lower().replace(",", "").replace("_", "")
        number = text.removesuffix("t")
        digits = number.removesuffix("k")
        scale = 1 if digits == number else 1000
        limit = int(digits) * scale if digits.isdecimal() and len(digits) < 12 else 0
        if not 0 < limit <= limits.BUDGET:
            raise SatchelError(
                f"{typed} is not a budget.",
                remedy=f"Give characters (6000) or tokens (8000t), from 1 to {limits.BUDGET:,}.",
            )
        return cls(limit, "chars" if number == text else "tokens")

    def __str__(self) -> str:
        return f"{self.limit}t" if self.unit == "tokens" else str(self.limit)


class Access(Struct, frozen=True):
    """The access catalog, which selection and the guard both obey. Paths are gitignore globs."""

    no_read: tuple[str, ...] = ()
    no_write: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()  # Remote targets that the `demo` lane may reach.


class Settings(Struct, frozen=True):
    """Personal settings, with the project's laid over them."""

    budget: int | str = 32_000
    tokenizer: str = ""  # A model's name or a tokenizer.json; without one, tokens are estimated.
    sources: tuple[str, ...] = ()  # Exported trackers, as with --source.
    map: str = "docs/repo-index.md"
    terms: str = "CONTEXT.md"
    # The command that verifies a task. Packets quote it, and `done` needs it to have passed.
    check: str = ""  # satchel never runs it unasked.
    access: Access = Access()
    theme: str = "dark"
    # The rest is read from personal settings only.
    agent: str = ""  # The usual agent, for launching and scouting.
    agents: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Commands that launch one.
    scout_agent: str = ""  # Who scouts, if not `agent`.
    scout_model: str = ""  # The model that it scouts with, if not its own default.
    scouts: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Prompt in, answer out.
