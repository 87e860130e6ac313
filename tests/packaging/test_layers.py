"""Imports run one way, and commands call the public API, as docs/architecture.md says."""

import ast
from collections import defaultdict, namedtuple
from pathlib import Path

import textflock

PACKAGE = Path(textflock.__file__).parent
PRODUCTS = {"_domains", "_texts", "_vectors", "_lm"}
# From the top down. A package imports only from the rows below its own.
LAYERS = [
    {"__main__"},
    {"_cli", "plots"},
    {"_render"},
    {"_domains", "_texts", "_accelerate", "hierarchy", "metrics"},
    {"_vectors", "_lm", "_readers"},
    {"_core"},
    {"_kernels"},
    {"_migrations", "__version__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
MODULES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py*")
    if path.suffix in (".py", ".pyi") and path.with_suffix("") != PACKAGE / "__init__"
}


def package_of(path):
    return Path(path.parts[0]).stem


def imports_of(module):
    """Each of our names that it imports, with the parts of its full name."""
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "textflock":
            for alias in node.names:
                yield alias.asname or alias.name, f"{node.module}.{alias.name}".split(".")[1:]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def foreign_members(modules):
    """Private members that a package reads, and that only other packages define."""
    owners, uses = defaultdict(set), set()
    for path, module in modules.items():
        for node in ast.walk(module):
            if isinstance(node, ast.ClassDef):
                for member in node.body:
                    for part in (member, getattr(member, "target", None)):
                        owners[getattr(part, "name", getattr(part, "id", ""))].add(package_of(path))
            elif isinstance(node, ast.Attribute) and is_private(node.attr):
                if ast.unparse(node.value) in ("self", "cls") and isinstance(node.ctx, ast.Store):
                    owners[node.attr].add(package_of(path))
                else:
                    uses.add((path, node.attr))
    return sorted(
        (path.as_posix(), name)
        for path, name in uses
        if owners[name]
        and not hasattr(namedtuple("Any", ()), name)
        and package_of(path) not in {*owners[name], "_migrations"}
    )


def test_a_package_imports_only_from_the_layers_below_it():
    used = {(package_of(path), x[0]) for path, one in MODULES.items() for _, x in imports_of(one)}
    assert ("_domains", "_lm") in used
    assert [(a, b) for a, b in used if a != b and DEPTH[b] <= DEPTH[a]] == []


def test_a_name_with_an_underscore_stays_in_its_module():
    names = [name for module in MODULES.values() for _, name in imports_of(module)]
    assert [name for name in names if len(name) > 1 and name[-1].startswith("_")] == []


def test_no_package_uses_anothers_private_members():
    """Only `_migrations` may, since old pickles hold them."""
    owner = {Path("_lm/a.py"): ast.parse("class A:\n def f(self): self._x = 1")}
    assert foreign_members(owner | {Path("_cli/b.py"): ast.parse("a._x")}) == [("_cli/b.py", "_x")]
    assert foreign_members(MODULES) == []


def test_a_command_calls_only_public_names_of_a_product():
    called = set()
    for path, module in MODULES.items():
        if package_of(path) == "_cli":
            ours = {name for name, full in imports_of(module) if full[0] in PRODUCTS}
            calls = [node.func for node in ast.walk(module) if isinstance(node, ast.Call)]
            called |= ours & {ast.unparse(call).partition(".")[0] for call in calls}
    assert {"analyse_domains", "recommend_grouping", "cluster_texts", "NgramModel"} <= called
    early_checks = {"has_pairs", "is_kenlm_binary", "require_empty", "require_replaceable"}
    assert called - set(textflock.__all__) == early_checks | {"options_of"}  # for defaults


def test_only_public_names_are_marked_public():
    marked = {
        node.name
        for module in MODULES.values()
        for node in module.body
        if "public" in map(ast.unparse, getattr(node, "decorator_list", ()))
    }
    assert "compare_methods" in marked
    assert marked <= set(textflock.__all__)
