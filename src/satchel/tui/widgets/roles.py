"""The colour that each status word has, wherever it is shown."""

STATE_ROLES = {
    "doing": "accent",
    "ready": "good",
    "blocked": "muted",
    "done": "muted",
    "cancelled": "muted",
}
VERDICT_ROLES = {"safe": "good", "unsafe": "error", "unknown": "warning"}
