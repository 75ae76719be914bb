"""The program behind a desktop copy: standard input goes to the clipboard, and is read back."""

import sys
import time

NO_TOOL = 3  # The exit status where there is no clipboard. Any other but 0 is a failed copy.


def main() -> int:
    import pyperclip

    text = sys.stdin.buffer.read().decode()
    try:
        pyperclip.copy(text)
    except pyperclip.PyperclipException:
        return NO_TOOL
    for pause in (0, 0.05, 0.25):  # An X11 tool owns the selection a moment after it returns.
        time.sleep(pause)
        if pyperclip.paste().replace("\r\n", "\n") == text.replace("\r\n", "\n"):
            return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
