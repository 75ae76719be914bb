"""Recognises, by its path alone, a file that exists to hold secrets.

Such a file is never quoted, so its safety does not depend on redaction finding everything in it.
"""

import re

NAMES = frozenset(
    """.envrc .flaskenv .dev.vars .secrets .netrc _netrc .authinfo .pgpass pgpass.conf .my.cnf
    .mylogin.cnf .pypirc .htpasswd htpasswd .htdigest .git-credentials .dockercfg .dockerconfigjson
    .vault-token .vault_pass .vault-pass .vault_password .s3cfg .boto .passwd-s3fs .databrickscfg
    .terraformrc credentials.tfrc.json rclone.conf kubeconfig secring.gpg local.settings.json
    key.properties keystore.properties .bash_history .zsh_history .psql_history
    .mysql_history""".split()  # noqa: SIM905
)
ENDINGS = (
    *(".env", ".pem", ".key", ".p8", ".pk8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx"),
    *(".keytab", ".ovpn", ".kubeconfig", ".secret", ".secrets", ".publishsettings", ".tfstate"),
    *("/.aws/credentials", "/.kube/config", "/.docker/config.json", "/.gem/credentials"),
    *("/.cargo/credentials", "/gh/hosts.yml", "/.composer/auth.json", "/.codex/auth.json"),
    "/pgbouncer/userlist.txt",
)
BEGINNINGS = (
    *(".env.", ".env-", ".env_", ".envrc.", ".dev.vars."),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"),
)

# These names also suit code and documents, so they count only for a file of plain data.
# Every path that `DATA_OF_SECRETS` matches holds one of the words.
HINT_WORDS = (
    *("secret", "cred", "password", "token", "key"),
    *("service", "adminsdk", "vault", "kubeconfig"),
)
DATA_SUFFIXES = frozenset(
    {"", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "txt", "csv", "xml"}
    | {"tfvars", "xcconfig", "plist", "config"}
)
DATA_OF_SECRETS = (
    r"/\.?secrets?/|/\.credentials/"
    r"|[/._-](?:(?:secrets|credentials|creds)(?:[._-][^/]*)?|passwords)\.\w+$"
    r"|/\.?(?:secret|(?:\w+[._-])?(?:password|token|(?:api|secret|private|access)[_-]?keys?))\.txt$"
    r"|/\.(?:token|password|credentials|api[_-]?key)$|accesskeys\.csv$"
    r"|/(?:(?:group|host)_vars/.*)vault\.ya?ml$|/(?:kubeconfig|secret)\.[^/]*$"
    r"|(?:/client_secret|service[_-]?account|-adminsdk-)[^/]*\.json$|/token\.json$"
)
TEMPLATE_WORDS = frozenset({"example", "sample", "template", "tmpl", "tpl", "dist", "schema"})
SHAREABLE_SUFFIXES = TEMPLATE_WORDS | frozenset(
    {"defaults", "pub", "md", "py", "js", "ts", "mjs", "go", "rs", "rb", "java", "c", "h"}
)
BACKUP_SUFFIXES = (".bak", ".backup", ".old", ".orig", ".save", "~")


def is_private(path: str) -> bool:
    """Tell whether a file exists to hold secrets: a key, environment or credentials file.

    A backup of one counts too. A template, a public key and source code do not.
    """
    path = f"/{path.lower()}"
    if path.endswith(BACKUP_SUFFIXES):
        path = re.sub(r"(?:\.\d+)?\.\w+$|~$", "", path)
    name = path.rpartition("/")[2]
    if name in NAMES or "/.ssh/" in path or "/.gnupg/" in path:
        return not name.endswith(".pub")
    if name.startswith(BEGINNINGS) or path.endswith(ENDINGS):
        return not _is_shareable(name)
    suffix = name.lstrip(".").rpartition(".")[2] if "." in name[1:] else ""
    if suffix not in DATA_SUFFIXES or not _is_data_of_secrets(path):
        return False
    return TEMPLATE_WORDS.isdisjoint(re.split(r"[._-]", name))


def _is_shareable(name: str) -> bool:
    """Tell whether a name only resembles a private one: `.env.example` or `id_rsa.pub`."""
    *_, before_last, last = ["", *re.split(r"[._-]", name)]
    return last in SHAREABLE_SUFFIXES or (last == "env" and before_last in TEMPLATE_WORDS)


def _is_data_of_secrets(path: str) -> bool:
    """Tell whether a data file's path says that it holds secrets, as `secrets.yaml` does."""
    if not any(word in path for word in HINT_WORDS):
        return False  # Nearly every path, and so the pattern is seldom compiled.
    # Documents may be plain text, and a chart's templates hold references to its values.
    if re.search(r"/(?:docs?|templates|locales?|i18n)/", path):
        return False
    return bool(re.search(DATA_OF_SECRETS, path))
