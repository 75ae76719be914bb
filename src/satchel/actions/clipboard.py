"""A small program that copies its standard input to the desktop's clipboard.

`actions.copy` runs it in a process of its own. It exits 0 only if it could read the text back.
"""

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
