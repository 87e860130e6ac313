"""Our regular expressions mean the same on every Python that we support.

Before 3.11.5, as on Debian 12, `(?:ab?c)*+` keeps the "a" of a round that failed (CPython's
gh-106052). An atomic group, `(?>ab?c)*+`, gives it back.
"""

import ast
import re

from tests.packaging.project import ROOT

PIECE = re.compile(r"\\.|\[[^\]\n]*\]|(?P<open>\((?:\?>)?)|(?P<close>\)(?:[*+?]|\{[\d,]+\})?\+?)")


def strings_in(node):
    """Whatever an f-string takes in is read as a plain group."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(x.value if isinstance(x, ast.Constant) else "()" for x in node.values)
    elif isinstance(node, ast.Constant):
        yield node.value.decode("latin-1") if isinstance(node.value, bytes) else str(node.value)
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


def is_at_risk(pattern):
    opened = []
    for piece in PIECE.finditer(pattern):
        if piece["open"]:
            opened.append(piece["open"])
        elif close := piece["close"]:
            is_atomic = bool(opened) and opened.pop() == "(?>"
            if len(close) > 2 and close.endswith("+") and not is_atomic:
                return True
    return False


def at_risk(source):
    return list(filter(is_at_risk, strings_in(ast.parse(source))))


def test_only_atomic_groups_repeat_possessively():
    assert len(at_risk('[b"(?:a)*+", f"{group}++", f"(?>(?:a){{1,9}}+)"]')) == 3
    assert at_risk(r'r"(?>(a)\)[)])++ (a)+ a*+"') == []
    for path in (ROOT / "src").rglob("*.py"):
        assert at_risk(path.read_text("utf-8")) == [], path
