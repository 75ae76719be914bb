"""Every key here is made at run time, so that no scanner trips on this file."""

import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satchel.records.tasks import Task
from satchel.sources.secrets import MARK, is_private, redact, redacted, shortened

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def made(length, alphabet=ALNUM):
    return "".join(random.Random(length).choices(alphabet, k=length))


KEYS = [
    "AKIA" + made(16, string.ascii_uppercase),
    "AIza" + made(35, ALNUM + "_-"),
    "ghp_" + made(36),
    "ghp_" + "a" * 36,
    "github_pat_" + made(22) + "_" + made(59),
    "glpat-" + made(20),
    "xoxb-" + made(12, string.digits) + "-" + made(24),
    "sk-ant-api03-" + made(93, ALNUM + "_-"),
    "sk-" + made(48),
    "sk_live_" + made(24),
    "SG." + made(22) + "." + made(43),
    "npm_" + made(36),
    "pypi-AgEI" + made(90),
    "hf_" + made(34, string.ascii_letters),
    "hvs." + made(90),
    "SK" + made(32, HEX),
    "eyJ" + made(33) + ".eyJ" + made(60) + "." + made(43),
]
OPENING, CLOSING = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
BODY = [made(64 + n, ALNUM + "+/")[:64] for n in range(5)] + ["Zq8w=="]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:8])
@pytest.mark.parametrize("around", ["{}", "use {} now", 'x("{}")', "a\\n{} b", "é\x1b[31m{} "])
def test_a_provider_key_goes_and_its_surroundings_stay(key, around):
    assert redact(around.format(key)) == around.format(MARK)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:{}@db:5432/shop", "hunter"),
        ("redis://:{}@cache", "p@ss:w0rd"),
        ("https://{}@git.example.invalid/a.git", made(40, HEX)),
        ("https://api.example.invalid/?q=1&access_token={}&page=2", made(30)),
        ("https://hooks.slack.com/services/T0AAAAAAA/{}", "B0BBBBBBB/" + made(24)),
        ("curl -H 'Authorization: Bearer {}' x", made(28)),
        ('{{"Authorization": "Basic {}"}}', "dXNlcjpwYXNz"),
        ("X-Api-Key: {}", made(32, HEX)),
        ("Cookie: theme=dark; sid={}; lang=en", made(32)),
        ("deploy --password {} --fast", "hunter2"),
        ("deploy --password={}", "swordfish"),
        ("deploy --api-key {}", "abcd1234efgh"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("curl -s -u sam:{} localhost", "swordfish"),
        ("docker login -u sam -p {}", "swordfish"),
        ("DB_PASSWORD={} make test", "swordfish"),
        ("export AWS_SECRET_ACCESS_KEY={}", made(40, ALNUM + "/+")),
        ("aws_secret_access_key = {}", made(40, ALNUM + "/+")),
        ('SECRET_KEY = "{}"', "$" + made(49, string.ascii_lowercase + "0123456789!@#$%^&*(-_=+)")),
        ('const apiKey: string = "{}";', made(32, HEX)),
        ('token := "{}"', made(24)),
        ("  password: {}\r\n", "Tr0ub4dor"),
        ('{{\\"client_secret\\": \\"{}\\"}}', made(32)),
        ("<password>{}</password>", "Tr0ub4dor"),
        ("Server=db;Password={};", "Tr0ub4dor"),
        ("invalid token access_token={}", made(24)),
    ],
)
def test_a_secret_is_known_by_its_place(place, secret):
    assert redact(place.format(secret)) == place.format(MARK)


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\\n", '\\n" +\n    "', "\n12:00:01 web | "])
def test_a_private_key_goes_however_it_is_quoted(joint):
    text = joint.join([OPENING, *BODY, CLOSING, "next line"])
    redacted = redact(text)
    assert not any(line[1:] in redacted for line in BODY)
    assert redacted.count("\n") == text.count("\n")
    assert redacted.endswith("next line")


def test_a_private_key_that_is_cut_short_still_goes():
    assert BODY[1] not in redact("\n".join([OPENING, *BODY[:2]]))


@pytest.mark.parametrize(
    "code",
    [
        f'if text.startswith("{OPENING}"):\n    return load_private_key_from_text(text)',
        'password = request.POST["password"]',
        'User.objects.create_user("sam", password="secret")',
        "check(password=password1, token=self.access_token_for_user)",
        "token = make_token_for(user2)",
        'TOKEN_HEADER = "x-forwarded-access-token"',
        'secret_key: "${SECRET_KEY}"',
        "API_KEY=your_api_key_here",
        "GITHUB_TOKEN=$GITHUB_TOKEN",
        "postgres://app:${PASSWORD}@db/shop",
        "https://example.invalid:8080/users/@sam",
        f'cache_key = "{made(32, HEX)}"',
        f"commit {made(40, HEX)}",
        f'"integrity": "sha512-{made(40)}AIza{made(42)}=="',
        "task-runner-with-a-very-long-name-2024",
        "max_tokens=128000",
        "mkdir -p build && git push -u origin main:main",
        "the --password flag takes a value, and --token is optional",
        "password: string;",
        "PWD=/home/sam/project",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert redact(code) == code


FRAGMENTS = [*KEYS[:4], OPENING, CLOSING, *BODY[4:], MARK, made(20), "hunter2", "password", "TOKEN"]
FRAGMENTS += [*"=:\"'\n @-é\ud800", "://", "--", "Bearer ", "curl -u ", "Cookie: "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_redaction_keeps_the_lines_and_is_final(text):
    once = redact(text)
    assert once.count("\n") == text.count("\n")
    assert redact(once) == once


@pytest.mark.parametrize(
    "path",
    [
        *(".env", "api/.env.production", "prod.env", ".ENV", "tls/site.pem", "a.key", "x.p12"),
        *("id_ed25519", "/home/sam/.ssh/deploy", "/home/sam/.aws/credentials", ".netrc"),
    ],
)
def test_key_and_environment_files_are_private(path):
    assert is_private(path)


@pytest.mark.parametrize(
    "path",
    [
        *(".env.example", ".env.local.sample", "example.env", "key.py", "src/credentials.ts"),
        *("/home/sam/.ssh/id_rsa.pub", "env", "src/env.ts", "docs/secrets.md", "monkey"),
    ],
)
def test_templates_and_source_files_are_not(path):
    assert not is_private(path)


@pytest.mark.parametrize(
    "path", [".pgpass.bak", "tls/server.key.2.old", ".netrc~", "pgbouncer/userlist.txt.old"]
)
def test_a_backup_of_a_private_file_is_private(path):
    assert is_private(path)


def test_a_secret_that_holds_another_goes_whole():
    key = "AKIA" + "Q7ZP4XW2M9RT5KD3"
    assert redact(f'password = "x9!{key}!Tail77"') == f'password = "{MARK}"'


def test_a_record_keeps_the_id_and_path_that_it_is_looked_up_by():
    key = "AKIA" + "Q7ZP4XW2M9RT5KD3"
    task = redacted(Task(key, f"Rotate {key}", path=f"{key}.md"))
    assert (task.id, task.path, task.title) == (key, f"{key}.md", f"Rotate {MARK}")


def test_shortening_leaves_no_half_of_a_secret():
    assert shortened(f"Use ghp_{made(36)} for the release", 24) == f"Use {MARK} for the r"
