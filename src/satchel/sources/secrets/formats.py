"""Finds secrets by their shape: the keys that providers issue, and private keys in PEM form.

To add a provider, add a row to `CERTAIN` or `LIKELY`. Its key lists prefixes, separated by spaces,
and its value is the pattern for what follows the prefix.
"""

import re
from collections.abc import Iterator

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.scanned import Offsets, ScannedText
from satchel.sources.secrets.values import looks_random

ALNUM = "[A-Za-z0-9]"
URL64 = "[A-Za-z0-9_-]"
BASE64 = "[A-Za-z0-9+/=]"
DOTTED = "[A-Za-z0-9_.-]"
HEX = "[0-9a-fA-F]"

# No other text starts like these, so the shape alone makes a key.
CERTAIN = {
    "AKIA ASIA ABIA ACCA": "[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "ABSK": f"{BASE64}{{100,}}",  # Bedrock
    "LTAI AKID": f"{ALNUM}{{20,}}",  # Alibaba, Tencent
    "AIza": f"{URL64}{{35,}}",  # Google
    "GOCSPX-": f"{URL64}{{24,}}",
    "ya29.": f"{DOTTED}{{30,}}",
    "ghp_ gho_ ghu_ ghs_ ghr_": f"{ALNUM}{{30,}}",  # GitHub
    "github_pat_": f"{ALNUM}{{20}}[A-Za-z0-9_]{{10,}}",
    "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glagent- glimt-": (  # GitLab
        rf"{URL64}{{20,}}(?:\.{ALNUM}{{2,}})*"
    ),
    "GR1348941": f"{URL64}{{20,}}",
    "ATATT3 ATCTT3 ATBB": "[A-Za-z0-9_=-]{28,}",  # Atlassian
    "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-": f"[0-9]{URL64}{{15,}}",  # Slack
    "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-": f"{URL64}{{20,}}",  # Model providers
    "gsk_ xai- pplx- r8_ hf_ api_org_": f"{ALNUM}{{30,}}",
    "nvapi- lsv2_pt_ lsv2_sk_ pcsk_": f"{URL64}{{40,}}",
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": f"{ALNUM}{{16,}}",  # Stripe
    "sq0atp- sq0csp-": f"{URL64}{{22,}}",  # Square
    "shpat_ shpca_ shppa_ shpss_": f"{HEX}{{32,}}",  # Shopify
    "SG.": rf"{URL64}{{16,32}}\.{URL64}{{30,}}",  # SendGrid
    "xkeysib-": f"{URL64}{{64,}}",  # Brevo
    "npm_": f"{ALNUM}{{36,}}",  # Package registries
    "pypi-Ag": f"{URL64}{{40,}}",
    "rubygems_ CLOJARS_": f"{HEX}{{48,}}",
    "AKCp cmVmdGtu": f"{ALNUM}{{56,}}",
    "dckr_pat_ dckr_oat_": f"{URL64}{{24,}}",
    "dop_v1_ doo_v1_ dor_v1_ sbp_ pul- bkua_": f"{HEX}{{40,}}",  # Hosting and builds
    "nfp_ CCIPAT_ HRKU- fo1_ pscale_tkn_ pscale_pw_ pscale_oauth_": f"{URL64}{{32,}}",
    "sb_secret_ tskey-auth- tskey-api- tskey-client-": f"{URL64}{{24,}}",
    "hvs. hvb. dp.pt. dp.st. .atlasv1.": f"{DOTTED}{{40,}}",  # Vault, Doppler, Terraform
    "ops_eyJ sntrys_ glc_": f"{BASE64}{{32}}[A-Za-z0-9+/=_]*",  # 1Password, Sentry, Grafana
    "sntryu_ glsa_ lin_api_ ntn_ figd_ PMAK- sqp_ squ_ sqa_": f"{ALNUM}{{4}}{URL64}{{36,}}",
    "NRAK-": f"{ALNUM}{{27,}}",  # New Relic
    "dapi": f"{HEX}{{32}}(?![A-Za-z0-9])",  # Databricks
    "AGE-SECRET-KEY-1": f"{ALNUM}{{50,}}",
    # The opening line of a private key, encoded once more: PKCS #8, RSA, EC and OpenSSH.
    "LS0tLS1CRUdJTi": f"(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NI){BASE64}{{40,}}",
    "eyJ": rf"{URL64}{{8,500}}\.{URL64}{{2,}}\.{DOTTED}{{8,}}",  # JSON web tokens
}

# Names start like these too, so the body must also look random.
LIKELY = {
    "sk- sk_ tvly- secret_ 1//0": f"{URL64}{{24,}}",
    "re_": f"{ALNUM}{{8}}_{ALNUM}{{24}}",  # Resend
    "key- SK": "[0-9a-f]{32}(?![A-Za-z0-9])",  # Mailgun, Twilio
    "EAAA EAAC EAAM": f"{URL64}{{56,}}",  # Square, Meta
    ":AA": f"{URL64}{{33}}(?!{URL64})",  # Telegram
    "Q~": "[A-Za-z0-9_~.-]{31,34}",  # Azure
}

# Each prefix, the pattern of a whole key, and whether the shape alone makes it a key.
FORMATS = [
    (prefix.encode(), f"{re.escape(prefix)}({body})".encode(), table is CERTAIN)
    for table in (CERTAIN, LIKELY)
    for prefixes, body in table.items()
    for prefix in prefixes.split()
]
PREFIX_STARTS = frozenset(prefix[:3] for prefix, _, _ in FORMATS)
# Translating text by this turns each character that a key may hold into `a`, and all else into a
# space. A run that is long enough for a key can then be found as plain bytes.
RUN_MASK = bytes(97 if bytes([byte]).isalnum() or byte in b"_-" else 32 for byte in range(256))
LONG_RUN = b"a" * 20
LONGEST_NAME = 35  # Letters. A run of more than this may be a key even if it has no digit.
PREFIX_REACH = 12  # Characters before a run in which its prefix may start.
WORD_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%\w\w|[\d\[]m)\Z"  # Also after an escape or colour.

# The limits of a private key, in characters.
LONGEST_KEY = 20_000
LONGEST_GAP = 200  # Between two encoded lines, where headers, quotes or indentation may stand.
FULL_LINE = 60  # A run of this length is taken for encoded, whatever it looks like.
SHORTEST_LINE = 16
ENCODED_RUN = lazy_pattern(r"(?:\\[nr])*+([A-Za-z0-9+/=]{2,})")


def provider_keys(source: ScannedText) -> Iterator[Offsets]:
    """Yield the keys that start with a provider's prefix."""
    runs = _long_runs(source.ascii)
    if not runs:
        return
    for prefix, pattern, certain in FORMATS:
        if prefix not in runs:
            continue
        for key in re.finditer(pattern, source.ascii):
            # A certain prefix with a sign in it, such as `ghp_`, counts even inside a word.
            is_distinctive = certain and not prefix.isalnum()
            if not is_distinctive and _continues_word(source.text, key.start()):
                continue
            if certain or looks_random(key[1].decode()):
                yield key.span()


def _continues_word(text: str, offset: int) -> bool:
    """Tell whether the character at an offset is a letter or digit in the middle of a word."""
    before = text[max(offset - 4, 0) : offset]
    return text[offset].isalnum() and not re.search(WORD_START, before)


def _long_runs(data: bytes) -> bytes:
    """Return only the parts of a text that could hold a key, joined by spaces.

    These are the long unbroken runs, each with the few characters before it. The whole text then
    needs to be searched only for the prefixes that occur in them, which are usually none.
    """
    mask = data.translate(RUN_MASK)
    if LONG_RUN not in mask:
        return b""
    runs = []
    for run in re.finditer(LONG_RUN + b"a*", mask):
        start, end = run.span()
        letters = data[start:end].translate(None, b"_-")
        if data[start - 1] == ord("\\"):  # The run begins with the letter of an escape.
            start += 1
        is_name = letters.isalpha() and len(letters) <= LONGEST_NAME
        if not is_name or data[start : start + 3] in PREFIX_STARTS:
            runs.append(data[max(start - PREFIX_REACH, 0) : end])
    return b" ".join(runs)


def private_keys(source: ScannedText) -> Iterator[Offsets]:
    """Yield the encoded lines that follow the opening of a private key, however they are quoted.

    Code that only mentions the opening has no such lines, and so stays as it is.
    """
    text = source.text
    for opening in source.find(b"private key-----", b"private key block-----"):
        body_start = text.index("-----", opening) + len("-----")
        yield from _encoded_lines(text, body_start)


def _encoded_lines(text: str, start: int) -> Iterator[Offsets]:
    """Yield the lines of the private key whose body begins at `start`."""
    stop = text.find("-----", start, start + LONGEST_KEY)
    is_closed = stop >= 0 and text.startswith("-----END", stop)
    if stop < 0:
        stop = start + LONGEST_KEY
    previous_end = start
    for run in ENCODED_RUN.finditer(text, start, stop):
        if run.start() - previous_end > LONGEST_GAP:
            break
        # The last line may be too short to look encoded, so it is known by its position.
        has_begun = previous_end > start
        is_last_line = has_begun and is_closed and stop - run.end() < FULL_LINE
        if is_last_line or _is_encoded(run[1]):
            previous_end = run.end()
            yield run.span(1)


def _is_encoded(run: str) -> bool:
    """Tell whether a run of base64's characters is part of a key. Most keys start with `MII`."""
    if len(run) >= FULL_LINE:
        return True
    return len(run) >= SHORTEST_LINE and (run.startswith("MII") or looks_random(run))
