"""Everything that a plain install brings must allow textflock's MIT licence."""

import re
from importlib.metadata import metadata, requires

from packaging.requirements import Requirement

from tests.packaging.project import PROJECT

PERMISSIVE = {"0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "ISC", "MIT"}
PERMISSIVE |= {
    "CNRI-Python",
    "PSF-2.0",
    "Zlib",
    "Apache Software License",
    "BSD License",
    "MIT License",
}
# The MPL binds only its own files, which we neither change nor ship.
ALSO_ALLOWED = {"tqdm": {"MPL-2.0", "Mozilla Public License 2.0 (MPL 2.0)"}}


def required_distributions(requirements):
    found, pending = set(), list(requirements)
    while pending:
        wanted = Requirement(pending.pop())
        if wanted.name not in found and (
            not wanted.marker or wanted.marker.evaluate({"extra": ""})
        ):
            found.add(wanted.name)
            pending += requires(wanted.name) or []
    return found


def licences_of(name):
    fields = metadata(name)
    classifiers = [c for c in fields.get_all("Classifier", []) if c.startswith("License ::")]
    if classifiers and "License-Expression" not in fields:
        return {classifier.split(" :: ")[-1] for classifier in classifiers}
    expression = fields.get("License-Expression") or fields.get("License", "none stated")
    return set(re.split(r" AND | OR ", expression))


def test_required_dependencies_allow_the_mit_licence():
    assert "pluggy" in required_distributions(["pytest"]), "dependencies of dependencies count too"
    names = required_distributions(PROJECT["dependencies"])
    others = {n: licences_of(n) - PERMISSIVE - ALSO_ALLOWED.get(n, set()) for n in names}
    assert {name: licences for name, licences in others.items() if licences} == {}
