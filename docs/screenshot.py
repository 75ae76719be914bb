"""Draw docs/screenshot.png from the real workbench on the library sample.

Run it with `python docs/screenshot.py`. It needs the DejaVu Sans Mono font.
"""

import asyncio
import os
import sys
import tempfile
from html import escape
from pathlib import Path

import resvg_py
from rich.cells import cell_len

from satchel.actions.demo import sample_copy
from satchel.actions.project import open_project

HERE = Path(__file__).parent
WIDTH, HEIGHT, MARGIN = 9, 18, 9  # One cell, and the space around the screen, in pixels.


def png_of(app, scale):
    """Put each character in its own cell. Textual's SVG leaves gaps in the borders."""
    fills, letters = [], []
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        x, y = MARGIN, MARGIN + row * HEIGHT
        for text, style, _ in strip:
            ink, paper = (
                (color or style.bgcolor).get_truecolor().hex
                for color in (style.color, style.bgcolor)
            )
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            size = f'width="{cell_len(text) * WIDTH}" height="{HEIGHT}"'
            fills.append(f'<rect x="{x}" y="{y}" {size} fill="{paper}"/>')
            for letter in text:
                if letter.strip() and ink != paper:
                    look = f'fill="{ink}" font-weight="{"bold" if style.bold else "normal"}"'
                    letters.append(f'<text x="{x}" y="{y + 14}" {look}>{escape(letter)}</text>')
                x += cell_len(letter) * WIDTH
    width, height = app.size.width * WIDTH + 2 * MARGIN, app.size.height * HEIGHT + 2 * MARGIN
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' font-family="DejaVu Sans Mono" font-size="15">{"".join(fills + letters)}</svg>'
    )
    background = app.current_theme.background
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, background=background, zoom=scale))


async def main():
    from workbench.driving import WIDE, User, settle, workbench

    with sample_copy("library") as root:
        app = workbench(open_project(root), "LIB-14")
        async with app.run_test(size=WIDE) as pilot:
            await settle(pilot)
            user = User(pilot)
            await user.press("a")
            await user.type("Count the open days")
            await user.press("enter", "i", "3")
            await user.point_at("lending/loans.py::Loan")
            (HERE / "screenshot.png").write_bytes(png_of(app, 2))


if __name__ == "__main__":
    sys.path.append(str(HERE.parent / "tests"))
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as os.environ["XDG_CONFIG_HOME"]:
        asyncio.run(main())
