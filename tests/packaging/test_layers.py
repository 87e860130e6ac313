"""Imports run one way and names have one meaning, as docs/architecture.md says."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import textflock

PACKAGE = Path(textflock.__file__).parent
# From the top down. A package imports only from the rows below its own.
LAYERS = [
    {"__main__"},
    {"_cli", "plots"},
    {"_report", "_plots"},
    {"_readers", "_evaluation", "_export", "_mt"},
    {"_groupings"},
    {"_domains", "_texts", "hierarchy", "metrics"},
    {"_lm", "_linkage", "_silhouette", "_metrics"},
    {"_pairwise", "_tokens"},
    {"_output"},
    {"_execution"},
    {"_validation"},
    {"_kernels"},
    {"__version__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
MODULES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py*")
    if path.suffix in (".py", ".pyi") and path.with_suffix("") != PACKAGE / "__init__"
}


def imports():
    """(the importing package, the full name of what it imports)"""
    for path, module in MODULES.items():
        for node in ast.walk(module):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "textflock":
                for alias in node.names:
                    yield Path(path.parts[0]).stem, f"{node.module}.{alias.name}".split(".")[1:]


def test_a_package_imports_only_from_the_layers_below_it():
    used = {(part, name[0]) for part, name in imports() if name[0] != part}
    assert ("_domains", "_lm") in used
    assert [(part, other) for part, other in used if DEPTH[other] <= DEPTH[part]] == []


def test_a_name_with_an_underscore_stays_in_its_module():
    assert [name for _, name in imports() if len(name) > 1 and name[-1].startswith("_")] == []


def test_no_two_types_share_a_name():
    homes = defaultdict(set)
    for path, module in MODULES.items():
        for node in module.body:
            source = ast.unparse(node)
            if found := re.match(r"(?:@.*\n)*(?:class )?([A-Z]+[a-z]\w*)(?!.* TypeVar\()", source):
                homes[found[1]].add(path)
    assert len(homes["Rows"]) == len(homes["Corpus"]) == 1
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
