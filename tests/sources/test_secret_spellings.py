"""Secrets as people write them in many formats, and text that only resembles them.

Each line of the two tables is `path | text`, with `-` for text that has no file and `⏎` for a line
break. `«kind»` stands for a secret, which is made at run time so that no scanner trips on it.
"""

import base64
import random
import re
import string
import uuid
from pathlib import Path

import pytest

from satchel.sources.secrets import MARK, redact

ALNUM = string.ascii_letters + string.digits
LOWER = string.ascii_lowercase + string.digits
KINDS = {
    "random": lambda dice: "".join(dice.choices(ALNUM, k=32)),
    "lower": lambda dice: "".join(dice.choices(LOWER, k=24)),
    "django": lambda dice: "".join(dice.choices(LOWER + "!@#$%^&*(-_=+)", k=50)),
    "hex": lambda dice: dice.randbytes(20).hex(),
    "base64": lambda dice: base64.b64encode(dice.randbytes(32)).decode(),
    "uuid": lambda dice: str(uuid.UUID(bytes=dice.randbytes(16))),
    "digits": lambda dice: str(dice.randrange(10**7, 10**8)),
    "signs": lambda dice: dice.choice(["Wint3r-Gale!", "k9#Lmq2vX", "tr4ck$uit"]),
    "mixed": lambda dice: dice.choice(["Falcon2031", "n0rthw1nd", "Qx7pLm29"]),
    "word": lambda dice: dice.choice(["marmaladesky", "copperkettle"]),
    "phrase": lambda dice: "orbit maple tundra violin",
}
SECRET = re.compile("«(.*?)»")


def table(name):
    rows = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [tuple(row.removeprefix("-").split(" | ", 1)) for row in rows]


@pytest.mark.parametrize(("path", "spelling"), table("spellings_of_secrets.txt"))
def test_the_secret_goes_and_all_else_stays(path, spelling):
    dice = random.Random(spelling)
    for line_end in ("\n", "\r\n"):
        lines = f"{spelling}⏎".replace("⏎", line_end)
        text = SECRET.sub(lambda kind: KINDS[kind[1]](dice) if kind[1] in KINDS else kind[1], lines)
        assert redact(text, path) == SECRET.sub(MARK, lines)


@pytest.mark.parametrize(("path", "spelling"), table("spellings_of_no_secret.txt"))
def test_text_without_a_secret_stays_as_it_is(path, spelling):
    for line_end in ("\n", "\r\n"):
        text = f"{spelling}⏎".replace("⏎", line_end)
        assert redact(text, path) == text


@pytest.mark.parametrize("kind", ["random", "hex", "base64", "django", "uuid"])
@pytest.mark.parametrize(
    ("path", "line"), [("a.py", 'API_KEY = "{}"'), ("a.yml", "token: {}"), ("", "DB_SECRET={}")]
)
def test_a_generated_key_seldom_passes_for_a_path_or_a_variable(kind, path, line):
    dice = random.Random(0)
    keys = [KINDS[kind](dice) for _ in range(200)]
    leaked = [key for key in keys if key[20:28] in redact(line.format(key), path)]
    assert len(leaked) <= 2


def test_a_bare_word_is_a_value_in_settings_and_a_name_in_code():
    line = "password: Argon2Hash\n"
    assert redact(line, "user.py") == line
    assert redact(line, "deploy/app.yml.example") == f"password: {MARK}\n"


def test_each_file_of_a_diff_is_read_in_its_own_syntax():
    diff = "diff --git a/{0} b/{0}\n@@ -0,0 +1 @@\n+password: {1}\n"
    code = diff.format("user.ts", "hash2text")
    assert redact(code + diff.format("a.yml", "hash2text")) == code + diff.format("a.yml", MARK)


def test_a_lone_carriage_return_ends_a_line():
    text = "port: 1\rpassword: {}\rhost: db"
    assert redact(text.format("marmalade"), "app.yml") == text.format(MARK)
