"""Reads commands and code from the docs' pages, with the output that they show.

A step is an `sh` or `python` block with the `text` block that follows it. The few blocks that build
the project, start a server or never end are marked `<!-- not run -->`.
"""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[3] / "docs"
STEP = re.compile(r"(<!-- not run -->\n)?```(sh|python)\n(.*?)```\n(?:```text\n(.*?)```\n)?", re.S)
DECIMAL = re.compile(r"(-?\d+\.\d+)")


def steps(page: str, language: str) -> list[tuple[str, str]]:
    """Each block's code, and the output that the page shows for it."""
    text = (DOCS / page).read_text(encoding="utf-8")
    found = [step[1:] for step in STEP.findall(text) if not step[0]]
    assert {kind for kind, _, _ in found} == {language}
    assert len(found) == text.count("```text"), "each step must be followed by its output"
    return [(code, shown) for _, code, shown in found]


def same_output(printed: str, shown: str, tolerance: float = 1e-3) -> bool:
    """Words and whole numbers must be equal. Other compilers may change a decimal's last digit."""
    ours, theirs = (DECIMAL.split(" ".join(text.split())) for text in (printed, shown))
    return ours[::2] == theirs[::2] and all(
        float(got) == pytest.approx(float(want), rel=tolerance, abs=1.5 * 0.1 ** len(want.split(".")[1]))
        for got, want in zip(ours[1::2], theirs[1::2])
    )


def run_python_steps(page: str, capsys, tolerance: float = 1e-3) -> None:
    names = {}
    for code, shown in steps(page, "python"):
        exec(code, names)
        printed = capsys.readouterr().out
        assert same_output(printed, shown, tolerance), f"{code}printed:\n{printed}"
