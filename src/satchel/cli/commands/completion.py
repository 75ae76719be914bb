"""`satchel completion`: print the script that sets up a shell's completion."""

import argparse

from satchel.cli.output import emit

EXAMPLES = """
eval "$(satchel completion bash)"    in ~/.bashrc; zsh likewise
satchel completion fish > ~/.config/fish/completions/satchel.fish
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"))


def run(args: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    emit(shellcode(["satchel"], shell=args.shell))
    return 0
