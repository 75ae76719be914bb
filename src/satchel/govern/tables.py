"""What the guard knows about programs. To teach it another, add a row.

A key lists programs. A *form* lists the words that follow one: `a|b` is either word, `a*` is a
prefix, `...` passes over any operands, and an option may stand anywhere. `;` separates forms, and
the empty form is the program however it is called.
"""

from satchel.records.calls import Deed

MUTATING = (
    "create*|delete*|deploy*|update*|put-*|remove*|terminate*|modify*|run-*|start*|stop*|reboot*"
    "|restart|attach*|detach*|invoke|publish|send-*|set-*|add-*|submit|upload*|ssh|scp"
)

FORMS: dict[Deed, dict[str, str]] = {
    "remote": {
        "git": "push|send-email|send-pack; lfs|subtree push; svn dcommit",
        "hg jj svn": "push; git push",
        "gh glab": "pr|mr|issue|release|repo|gist|secret|variable|label|workflow|run|cache"
        " create|merge|close|reopen|comment|note|edit|review|approve|ready|delete*|upload|set|run"
        "|rerun|cancel|fork|archive|rename|transfer|sync|enable|disable",
        "npm pnpm yarn bun": "publish*|unpublish|deprecate|deploy*; npm publish; dist-tag add|rm;"
        " run|run-script deploy*|publish*",
        "cargo gem twine uv poetry flit hatch pdm maturin deno jsr lerna changeset vsce ovsx"
        " nuget mix dart flutter": "publish|upload|push|yank|hex.publish; pub publish",
        "dotnet pod": "nuget|trunk push",
        "make just task rake mvn mvnw gradle gradlew": "... deploy*|publish|release:perform",
        "docker podman buildah": "push; image|manifest|compose push; --push; stack deploy",
        "kubectl oc": "apply|create|delete|replace|patch|edit|scale|drain|cordon|taint|exec|cp|run"
        "|set|label|annotate|expose; rollout restart|undo|pause|resume",
        "helm helmfile": "install|upgrade|uninstall|delete|rollback|push|apply|sync",
        "terraform tofu terragrunt pulumi": "apply|destroy|import|up|taint|force-unlock;"
        " state rm|mv|push",
        "aws": f"s3 cp|mv|rm|sync|mb|rb; * {MUTATING}",
        "gcloud az doctl": f"... {MUTATING}; storage cp|mv|rm|rsync",
        "gsutil rclone s3cmd": "cp|mv|rm|rb|rsync|copy|sync|move|delete|purge|put",
        "vercel": "deploy|promote|rollback|rm|remove; --prod",
        "netlify firebase fly flyctl wrangler serverless sls cdk sam eb cap kamal railway heroku"
        " supabase": "... deploy|publish|destroy|remove|up|push|apps:destroy|config:set|pg:reset",
        "mkdocs goreleaser": "gh-deploy|release",
        "ssh sftp mosh ansible ansible-playbook semantic-release gh-pages sendmail deploy"
        " deploy.sh deploy.py publish.sh": "",
    },
    "destructive": {
        "git": "reset --hard; clean -f|--force; checkout|switch -f|--force|--discard-changes;"
        " branch -D; branch -d|--delete -f|--force; stash drop|clear; filter-branch|filter-repo;"
        " reflog expire|delete; gc --prune; prune; update-ref -d; worktree remove -f|--force",
        "docker podman": "system|volume prune; volume rm; compose down -v|--volumes",
        "docker-compose": "down -v|--volumes",
        "manage.py django-admin": "flush|reset_db",
        "rails rake": "db:drop|db:reset",
        "prisma": "migrate reset",
        "rsync": "--delete|--delete-after|--delete-before",
        "crontab": "-r",
        "mkfs mke2fs wipefs fdisk parted shred dropdb shutdown reboot poweroff halt": "",
    },
    "secret": {
        "gh glab": "auth token; auth status -t|--show-token",
        "git": "credential fill",
        "gcloud": "auth ... print-*; secrets versions access",
        "aws": "secretsmanager get-secret-value; configure export-credentials",
        "kubectl oc": "get secret|secrets|secret/* -o|--output; config view --raw",
        "vault op pass": "read|show; kv|item get",
        "security": "find-*|dump-keychain",
        "gpg": "--export-secret-keys",
    },
    "policy": {
        "satchel": "authorize|setup|hook; receipts --delete; start|launch --scope|--lane",
        "claude codex gemini": "mcp remove satchel",
    },
    "claim": {"satchel": "start --owner; start|stop|launch; fleet --dismiss; done --reason"},
    "commit": {"git": "commit|merge|rebase|cherry-pick|revert|am"},
    "check": {
        "pytest py.test unittest tox nox jest vitest mocha rspec phpunit ctest mypy pyright tsc"
        " eslint flake8 pylint rubocop make ninja gradle gradlew mvn mvnw bazel runtests.py": "",
        "npm pnpm yarn bun deno": "t|test*|build*|lint*|check*; run test*|build*|lint*|*check",
        "cargo go dotnet swift mix zig ruff just rake rails manage.py playwright uv docker": (
            "test|nextest|build|check|clippy|vet|spec"
        ),
        "node cmake": "--test; --build",
    },
}
HARMLESS = ("--help", "--version", "--dry-run", "--dryrun", "--snapshot", "--syntax-check")
DRY_WITH_N = ("git push", "git clean", "make", "rsync", "just")

# Programs that run the rest of their words: the options that take a value, and how many
# operands come before the command.
WRAPPERS: dict[str, tuple[str, int]] = {
    "sudo doas": ("-u -g -h -p -C -D -R -T -U --user", 0),
    "env": ("-u -C --unset --chdir", 0),
    "nice ionice stdbuf watch": ("-n -c -i -o -e", 0),
    "time nohup command builtin exec setsid caffeinate chronic busybox xvfb-run": ("-f -o -s", 0),
    "timeout gtimeout flock taskset": ("-s -k -w --signal", 1),
    "xargs parallel": ("-I -n -P -L -d -s -E -a -j", 0),
    "npx bunx uvx dotenv": ("-p -e --package --from --with --python", 0),
}
# Programs that do so after one of these words.
RUNNERS = {
    "uv poetry pipenv pdm hatch pipx rye pixi conda micromamba satchel": "run",
    "npm pnpm yarn bun bundle mise": "exec|dlx|x",
}
RUNNER_OPTIONS = (
    "-n -p -e -C --with --python --extra --group --project --directory --package --env-file --name"
    " --task --covers --expires --budget --source"
)
SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "su")
INTERPRETERS = ("python", "py", "pypy", "node", "ruby", "perl", "php")

# Options that take a value and may stand before a subcommand.
GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "satchel make": "-C --source --phase --owner --scope --lane -o --output",
    "kubectl oc helm": "-n --namespace --context --kube-context --kubeconfig -f",
    "docker podman docker-compose": "-H --context -f --file -p",
    "npm pnpm yarn bun": "-w -C -F --workspace --prefix --filter --cwd --registry",
    "aws gcloud gh": "--profile --region --endpoint-url --project -R --repo",
    "ssh sftp scp rsync mosh": "-i -p -P -o -l -F -J -L -R -e --exclude --include",
    "curl wget http https xh": "-X -H -d -F -T -o -O -u -A -w -m -b -c --request --method --header"
    " --data --data-raw --data-binary --data-urlencode --json --form --upload-file --output"
    " --post-data --post-file --user --max-time --retry --connect-timeout",
}
UPLOADS = (
    "-d -F -T --data --data-raw --data-binary --data-urlencode --json --form --upload-file"
    " --post-data --post-file -f --field --raw-field --input"
)
DATABASES = ("psql", "mysql", "mariadb", "sqlite3", "mongosh", "redis-cli", "duckdb")
DROPS = (
    r"(?i)\b(drop\s+(table|database|schema)|truncate\s+\w|flushall|flushdb|dropDatabase"
    r"|delete\s+from\s+[\w.\"]+\s*(;|$))"
)

# What a program does to its first operand, to those between and to its last, and the options
# that take a value. A single operand counts as the last, unless the first is not a path.
Roles = tuple[Deed | None, Deed | None, Deed | None, str]
FILES: dict[str, Roles] = {
    "cat tac less more bat nl strings xxd od hexdump base64 diff cmp comm paste source . vi vim"
    " nano rev zcat": ("read", "read", "read", ""),
    "head tail cut sort uniq fold": ("read", "read", "read", "-n -c -d -f -k -t -o -w"),
    "grep egrep fgrep rg ag ack": (
        *(None, "read", "read"),
        "-e -f -A -B -C -m -g -t -T --glob --type --include --exclude --exclude-dir --regexp",
    ),
    "sed gsed awk gawk jq yq perl": (None, "read", "read", "-e -f -F -v --expression"),
    "tee touch truncate sponge sqlite3": ("write", "write", "write", "-s -d -t -r"),
    "chmod chown chgrp": (None, "write", "write", ""),
    "cp install rsync scp": ("read", "read", "write", "-t -m -e -i -P --exclude --include"),
    "ln": ("use", "use", "write", "-t"),
    "mv": ("delete", "delete", "write", "-t"),
    "rm unlink rmdir trash rimraf": ("delete", "delete", "delete", ""),
    "tar zip 7z": ("read", "read", "read", "-C -f -x --exclude"),
    "ls stat test [ echo printf mkdir cd pushd du file realpath dirname basename which find tree": (
        None,
        None,
        None,
        "",
    ),
}
GIT_FILES: dict[str, Roles] = {
    "show diff blame cat-file": ("read", "read", "read", "-L"),
    "rm": ("delete", "delete", "delete", ""),
    "mv": ("delete", "delete", "write", ""),
    "checkout restore": ("revert", "revert", "revert", "-b -B -s --source"),
    "add commit": ("stage", "stage", "stage", "-m -F -C -c --message --file --author --fixup"),
}
IN_PLACE = ("sed", "gsed", "perl", "yq", "gawk")
OUTPUT_OPTIONS = {"curl sort satchel": "-o --output", "wget": "-O --output-document"}
