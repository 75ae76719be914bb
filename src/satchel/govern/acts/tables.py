"""What the guard knows about programs. To teach it another, add a row.

A key lists programs. A *form* lists the words that follow one: each operand is a regex, `...`
passes over any operands, and an option (`-f|--force`) may stand anywhere. `;` separates forms,
and the empty form is the program however it is called. So the row
`"git": "reset --hard; stash drop|clear"` matches `git reset HEAD~ --hard` and `git stash drop`.
"""

from msgspec import Struct

from satchel.govern.paths import UNKNOWN
from satchel.records.calls import ActKind

# The name of a script or a build target: `deploy:prod` and `:lib:publish`, not `deploy-check`.
NOT_A_REHEARSAL = r"(?!.*(?i:check|dry|local|test|lint|plan|preview|note|build|status|log))"
DEPLOY_NAME = rf"(:.*:)?(deploy|publish)(?![a-z]){NOT_A_REHEARSAL}.*"
RELEASE_NAME = rf"{DEPLOY_NAME}|release{NOT_A_REHEARSAL}([-_:.].*)?"
CHANGING_VERBS = (
    "(create|delete|update|put|remove|set|unset|add|upload|send|start|stop|run|attach|detach)-.*"
    "|create|delete|destroy|deploy|update|put|remove|rm|set|unset|add|upload|start|stop|restart"
    "|patch|deallocate|reset|resize|scale|rollback|promote|invoke|publish|submit|push|sync|up|ssh|scp"
)
# Many a key or token is only a name or a place, as $CACHE_KEY and $NEXT_TOKEN are.
NO_SECRET = (
    "PUB|PUBLIC|CACHE|ISSUE|JIRA|TICKET|PROJECT|PRIMARY|FOREIGN|SORT|PARTITION|OBJECT|S3|CONFIG"
    "|ROUTING|IDEMPOTENCY|NEXT|PAGE|CONTINUATION|MAX|EOS|BOS|PAD"
)
SECRET_VARIABLE = rf"(?!(\w*_)?({NO_SECRET})_(KEY|TOKEN)$)\w*(TOKEN|SECRET|PASSWORD|_KEY)"
CLOUD_TOOLS = (
    "gcloud az doctl eksctl argocd flux skaffold vercel netlify firebase fly flyctl wrangler"
    " serverless sls sst cdk sam eb kamal railway heroku"
)

# For each kind of act, the programs and forms that do it.
FORMS: dict[ActKind, dict[str, str]] = {
    "remote": {
        "git": "push|send-email|send-pack; lfs|subtree push; svn dcommit",
        "hg jj svn hub": "push|pull-request; git push",
        "gh glab": ".* create|merge|close|reopen|comment|note|edit|review|approve|ready|delete.*"
        "|upload|set|run|rerun|cancel|fork|archive|rename|transfer|sync|enable|disable|add|lock"
        "|update.*|item-(?!list).*",
        "npm pnpm yarn bun": f"{RELEASE_NAME}|unpublish|deprecate; npm publish;"
        f" dist-tag|owner add|rm; run|run-script {RELEASE_NAME}; workspace .* {RELEASE_NAME}",
        "cargo uv poetry hatch pdm deno": "publish|yank; release -x|--execute",
        "gem nuget mix dart flutter dotnet pod": "push|yank|hex.publish; pub publish;"
        " nuget|trunk push",
        "make just task mvn mvnw gradle gradlew sbt": f"... {DEPLOY_NAME}|(.*-)?push"
        "|release:perform",
        "rake cap fastlane": f"... {RELEASE_NAME}|deliver|pilot",
        "turbo nx": f"{RELEASE_NAME}; run|run-many {RELEASE_NAME}",
        "setup.py": "... upload",
        "docker podman buildah": "push; image|manifest|compose push; --push; stack deploy",
        "kubectl oc": "apply|create|delete|replace|patch|edit|scale|drain|cordon|taint|exec|cp|run"
        "|set|label|annotate|expose; rollout restart|undo|pause|resume",
        "helm helmfile": "install|upgrade|uninstall|delete|rollback|push|apply|sync",
        "terraform tofu terragrunt pulumi": "... apply|destroy|import|up|taint|force-unlock;"
        " state|workspace|stack rm|mv|push|delete",
        "aws": "s3 mv|rm|mb|rb; (?!s3$|sso$|configure$).* (?!(batch-)?get|describe|list|head"
        "|filter|lookup|search|validate|update-kubeconfig|(wait|tail|query|scan|help)$).+",
        "gsutil rclone s3cmd bq skopeo": "mv|rm|rb|move|delete|purge; copy docker:.* docker:.*",
        "skaffold heroku": f"run|{CHANGING_VERBS}|.*:(destroy|set|unset|reset|scale)",
        CLOUD_TOOLS: f"... {CHANGING_VERBS}|reconcile; --prod",
        "supabase prisma": "migrate|functions deploy; db reset --linked; secrets set",
        "vault nomad": "write|delete|run|stop; kv|job put|patch|delete|run|stop",
        "mkdocs": "gh-deploy",
        "ssh sftp mosh ansible ansible-playbook semantic-release gh-pages np sendmail mail": "",
    },
    "destructive": {
        "git": "reset --hard; clean -f|--force; checkout|switch -f|--force|--discard-changes;"
        " branch -D; branch -d|--delete -f|--force; stash drop|clear; filter-branch|filter-repo;"
        " reflog expire|delete; gc --prune; prune; update-ref -d; worktree remove -f|--force;"
        " read-tree --reset -u",
        "docker podman": "system|volume prune; volume rm; compose down -v|--volumes",
        "docker-compose": "down -v|--volumes",
        "manage.py django-admin rails rake artisan mix mysqladmin": "flush|reset_db|drop"
        "|(db:|ecto.)(drop|reset|wipe)|migrate:(fresh|reset|refresh)",
        "prisma supabase dotnet alembic": "migrate|db reset; --force-reset; ef database drop;"
        " downgrade base",
        "flyway": "clean",
        "rsync": "--delete|--delete-after|--delete-before",
        "crontab": "-r",
        "diskutil": "erase.*",
        "mkfs mke2fs wipefs fdisk parted shred dropdb shutdown reboot poweroff halt": "",
    },
    "secret": {
        "gh glab": "auth token; auth status -t|--show-token",
        "git": "credential fill",
        "gcloud az": "auth ... print-.*; secrets versions access; keyvault secret show",
        "aws": "secretsmanager get-secret-value; configure export-credentials; --with-decryption",
        "kubectl oc": "get secrets?(/.*)? -o|--output; config view --raw",
        "vault op pass": "read|show; kv|item get",
        "security": "find-.*|dump-keychain",
        "gpg sops": "--export-secret-keys|-d|--decrypt; decrypt",
        "printenv": f"... {SECRET_VARIABLE}",
    },
    "policy": {
        "satchel": "authorize|dismiss|setup|hook; receipts --delete; start|launch --scope|--lane",
        "claude codex gemini": "mcp remove satchel",
    },
    "claim": {"satchel": "start --owner; start|stop|launch; fleet --dismiss; done --reason"},
    "recorded": {"satchel": "run"},
    "commit": {"git": "commit|merge|rebase|cherry-pick|revert|am"},
    "check": {
        "pytest py.test unittest tox nox jest vitest mocha rspec phpunit ctest mypy pyright tsc"
        " eslint flake8 pylint rubocop make ninja gradle gradlew mvn mvnw bazel runtests.py": "",
        "npm pnpm yarn bun": "t|(test|build|lint|check).*; run (test|build|lint).*|.*check",
        "cargo go dotnet swift mix zig ruff just rake rails manage.py playwright uv docker deno"
        " sbt flutter dart artisan cabal stack": "test|nextest|build|check|clippy|vet|spec",
        "node cmake": "--test|--build",
    },
}
# The first word after a program that has no row under "remote", as in `twine upload`.
SENDING_VERBS = "deploy|publish|push|upload|submit|release"

# Forms that change nothing, whatever else they say.
DRY_OPTIONS = ("--help", "--dry-run", "--dryrun")
HARMLESS = {
    "git": "push|clean -n|-h; merge|rebase|cherry-pick|revert|am --abort",
    "make rsync just": "-n",
    "gradle gradlew": "help|tasks",
    "gh glab": "config|alias|extension",
    CLOUD_TOOLS: "... list|describe|show|get|ls|status|logs?|read|tail|local|offline; --local;"
    " config|configure|components|extension|emulators.*",
    "goreleaser": "--snapshot",
    "ansible ansible-playbook": "--syntax-check|--check|--list-hosts|--list-tasks|--version",
    "ssh mosh semantic-release shred": "-V|-G|--version",
    "fdisk parted": "-l|--version",
}

# Programs that run the rest of their words: the options that take a value, and how many
# operands come before the command.
WRAPPERS: dict[str, tuple[str, int]] = {
    "sudo doas": ("-u -g -h -p -C -D -R -T -U --user", 0),
    "env cross-env": ("-u -C --unset --chdir", 0),
    "nice ionice stdbuf watch": ("-n -c -i -o -e", 0),
    "time nohup command builtin exec setsid caffeinate chronic busybox xvfb-run": ("-f -o -s", 0),
    "timeout gtimeout taskset": ("-s -k -w --signal", 1),
    "xargs parallel": ("-I -n -P -L -d -s -E -a -j", 0),
    "npx bunx uvx dotenv corepack": ("-p -e --package --from --with --python", 0),
}
# Programs that do so after one of these words.
RUNNERS = {
    "uv poetry pipenv pdm hatch pipx rye pixi conda micromamba satchel": "run",
    "npm pnpm yarn bun bundle": "exec|dlx|x",
}
RUNNER_OPTIONS = (
    "-n -p -e -C --with --python --extra --group --project --directory --package --env-file --name"
    " --task --covers --expires --budget --source"
)
# Programs that, in these forms, carry a command somewhere in their words.
CARRIERS = {
    "strace ltrace perf valgrind flock script nix-shell tmux screen concurrently pwsh powershell"
    " cmd wsl": "",
    "direnv mise nix op doppler aws-vault": "exec|x|run|develop|shell",
    "git": "submodule foreach; bisect run; rebase -x|--exec",
    "docker podman docker-compose": "exec|run; compose exec|run",
}
CONTAINERS = ("docker", "podman", "docker-compose")  # Their paths are not this machine's.
SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "su")
INTERPRETERS = ("python", "py", "pypy", "node", "ruby", "perl", "php")

# Calls in code that is given with -c or -e, and the path or the command that each names.
QUOTED = r"""\(\s*['"]([^'"\n]{1,500})['"]"""
SHELL_CALL = rf"\b(?:system|popen|execSync|getoutput){QUOTED}"
FILE_CALLS: tuple[tuple[ActKind, str], ...] = (
    ("bulk_delete", rf"\b(?:rmtree|rm_rf|rmSync(?=.{{1,500}}recursive)){QUOTED}"),
    ("write", rf"""\b(?:open|Path){QUOTED}(?:,\s*['"][wa]|\)\.write_)"""),
    ("write", rf"\bwriteFileSync{QUOTED}"),
    ("read", rf"\b(?:open|readFileSync){QUOTED}"),
)

# Options that take a value and may stand before a subcommand.
GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "satchel make": "-C --source --phase --owner --scope --lane -o --output",
    "kubectl oc helm": "-n --namespace --context --kube-context --kubeconfig -f",
    "docker podman docker-compose": "-H --context -f --file -p",
    "npm pnpm yarn bun uv poetry": "-w -C -F --workspace --prefix --filter --cwd --directory"
    " --registry",
    "aws gcloud gh": "--profile --region --endpoint-url --project --output --query -R --repo"
    " --exclude --include --acl -X --method -f -F --field --raw-field --input",
    "ssh sftp scp rsync mosh": "-i -p -P -o -l -F -J -L -R -e --exclude --include",
    "curl wget http https xh": "-X -H -d -F -T -o -O -u -A -w -m -b -c --request --method --header"
    " --data --data-raw --data-binary --data-urlencode --json --form --upload-file --output"
    " --post-data --post-file --user --max-time --retry --connect-timeout",
}
# Programs that make requests, and the options that give one a body.
UPLOADS = {
    "curl wget http https xh": "-d -F -T --data --data-raw --data-binary --data-urlencode --json"
    " --form --upload-file --post-data --post-file",
    "gh": "-f -F --field --raw-field --input",
}
# Copies, which are remote when their last operand is.
COPIES = {
    "scp rsync": "",
    "aws gcloud": "s3|storage cp|sync|rsync",
    "gsutil rclone s3cmd": "cp|rsync|copy|sync|put",
}
DATABASES = ("psql", "mysql", "mariadb", "sqlite3", "mongosh", "redis-cli", "duckdb")
SQL_CHANGES = (
    rf"(?i)\b(insert|update|delete|replace|create|alter|drop|read|import|restore)\b|{UNKNOWN}"
)
SQL_DROPS = (
    r"(?i)(?<![%'])\b(drop\s+(table|database|schema|column)|truncate\s+\w|flushall|flushdb"
    r"|drop(Database)?\(|deleteMany\(\{\}|delete\s+from\s+[\w.\"]+\s*(;|$))"
)


class FileUse(Struct, frozen=True):
    """What a program does to the files that its operands name."""

    act: ActKind | None  # None if it touches none of them.
    valued: str = ""  # The options that take a value.
    has_destination: bool = False  # Its last operand is written instead, as in a copy or a move.
    skips_first: bool = False  # Its first operand is no path, but a pattern, a script or a mode.


FILES = {
    "cat tac less more bat nl strings xxd od hexdump base64 diff cmp comm paste source . vi vim"
    " nano rev zcat": FileUse("read"),
    "head tail cut sort uniq fold": FileUse("read", "-n -c -d -f -k -t -o -w"),
    "grep egrep fgrep rg ag ack": FileUse(
        "read",
        "-e -f -A -B -C -m -g -t -T --glob --type --include --exclude --exclude-dir --regexp",
        skips_first=True,
    ),
    "sed gsed awk gawk perl": FileUse("read", "-e -f -F -v --expression", skips_first=True),
    "jq yq": FileUse("read", "-f --indent", skips_first=True),
    "tee touch truncate sponge": FileUse("write", "-s -d -t -r"),
    "chmod chown chgrp": FileUse("write", skips_first=True),
    "cp install rsync scp": FileUse(
        "read", "-t -m -e -i -P --exclude --include", has_destination=True
    ),
    "ln": FileUse("use", "-t", has_destination=True),
    "mv": FileUse("delete", "-t", has_destination=True),
    "rm unlink rmdir trash rimraf": FileUse("delete"),
    "tar zip 7z": FileUse("read", "-C -f -x --exclude"),
    "ls stat test [ echo printf mkdir cd pushd du file realpath dirname basename which find fd"
    " tree type man tldr pgrep id": FileUse(None),
}
# No alias can take one of these names, so git need not be asked about them.
GIT_COMMANDS = (
    "add am apply bisect blame branch cat-file check-ignore checkout cherry-pick clean clone commit"
    " config describe diff fetch grep init log ls-files ls-tree merge merge-base mv pull push"
    " rebase reflog remote reset restore rev-list rev-parse revert rm shortlog show stash status"
    " submodule switch tag worktree archive bundle check-attr cherry count-objects diff-index"
    " diff-tree difftool for-each-ref format-patch fsck gc hash-object help lfs ls-remote mergetool"
    " name-rev notes prune range-diff show-branch show-ref sparse-checkout symbolic-ref"
    " update-index update-ref version whatchanged"
)
GIT_FILES = {
    "show diff blame cat-file": FileUse("read", "-L"),
    "rm": FileUse("delete"),
    "mv": FileUse("delete", has_destination=True),
    "checkout restore": FileUse("revert", "-b -B -s --source"),
    "add commit": FileUse("stage", "-m -F -C -c --message --file --author --fixup"),
}
IN_PLACE = ("sed", "gsed", "perl", "yq", "gawk")  # With -i, these write the files that they read.
# Options whose value is a path that the program writes.
OUTPUT_OPTIONS = {"curl sort satchel": "-o --output", "wget": "-O --output-document", "unzip": "-d"}
