"""What an export can take over from an earlier one."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from textflock._core.files.earlier import MANIFEST, checksum
from textflock._domains.export import layout
from textflock._domains.labels import Label

# An unknown word's probability is a share of the vocabulary, so an old model overrates it in time.
_MOST_GROWTH = 2
_STEM = re.compile(r"cluster--?[0-9]+")


class EarlierExport:
    """That in `previous`, or else that in the `folder` to be replaced, if there is one."""

    def __init__(self, previous: Path | None, folder: Path) -> None:
        self._folder = previous or folder
        self._manifest = layout.Manifest([], {}, {}, {}, {})
        if previous or (folder / MANIFEST).exists():
            self._manifest = layout.load_manifest(self._folder)
        self._in_place = folder.exists() and folder.samefile(self._folder)
        self.checksums: dict[str, str] = {}  # of the drafts that are known already
        self._clusters = {str(one.label): one for one in self._manifest.clusters}

    def stems(self, labels: Sequence[Label]) -> list[str]:
        """The names of the clusters' files. Labels that are users' text stay out of those."""
        if all(isinstance(label, int) for label in labels):
            return [f"cluster-{label}" for label in labels]
        old = {
            x: one.model.stem
            for x, one in self._clusters.items()
            if _STEM.fullmatch(one.model.stem)
        }
        unused = (stem for n in count() if (stem := f"cluster-{n}") not in old.values())
        return [old.get(str(label)) or next(unused) for label in labels]

    def keep_model(
        self,
        draft: Path,
        label: Label,
        digests: Mapping[str, str],
        settings: Mapping[str, Any],
        exact: bool,
    ) -> int | None:
        """Makes `draft` the cluster's earlier model, if that is of the same text and settings.

        Returns its vocabulary size, which must be that in the `settings` only if `exact`.
        """
        earlier, manifest = self._clusters.get(str(label)), self._manifest
        size, wanted = manifest.vocabulary_sizes.get(draft.name), settings["vocabulary_size"]
        fits = (
            earlier is not None
            and earlier.model.name == draft.name
            and {name: manifest.digests.get(name) for name in earlier.domains} == digests
            and all(manifest.settings.get(x) == settings[x] for x in ("order", "tokenizer"))
            and settings["tokenizer"] != "custom"  # which may be another function by now
            and isinstance(size, int)
            and (size == wanted if exact else wanted <= _MOST_GROWTH * size)
        )
        return size if fits and self._take(draft) else None

    def keep_if_equal(self, draft: Path) -> bool:
        """Puts the earlier file in place of one that has come out the same."""
        self.checksums[draft.name] = own = checksum(draft)
        return self._manifest.checksums.get(draft.name) == own and self._take(draft)

    def _take(self, draft: Path) -> bool:
        """With its date. Only a file that is about to go is linked: an edit would change both."""
        old = self._folder / draft.name
        if not old.is_file() or checksum(old) != self._manifest.checksums.get(draft.name):
            return False
        draft.unlink(missing_ok=True)
        try:
            (os.link if self._in_place else shutil.copy2)(old, draft)
        except OSError:  # some file systems have no links
            shutil.copy2(old, draft)
        self.checksums[draft.name] = self._manifest.checksums[draft.name]
        return True
