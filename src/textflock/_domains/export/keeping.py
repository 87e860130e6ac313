"""What an export can take over from an earlier one."""

import os
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

from textflock._core.files.earlier import MANIFEST, checksum
from textflock._domains.export import layout
from textflock._domains.labels import Label, as_number

# An unknown word's probability is a share of the vocabulary, so an old model overrates it in time.
_MOST_GROWTH = 2


class EarlierExport:
    """That in `previous`, or else that in the `folder` to be replaced, if there is one."""

    def __init__(self, previous: Path | None, folder: Path, names: Collection[str]) -> None:
        self._folder = previous or folder
        self._in_place = folder.exists() and folder.samefile(self._folder)
        self._manifest = layout.Manifest([], {}, {}, {}, {})
        if previous or (folder / MANIFEST).exists():
            self._manifest = layout.load_manifest(self._folder)
        # Engines may have been trained from either, so a cluster is as it was only if so in both.
        self._replaced = self._manifest
        if not self._in_place and (folder / MANIFEST).exists():
            self._replaced = layout.load_manifest(folder)
        self._texts = [_texts_of(self._manifest), _texts_of(self._replaced)]
        self.checksums: dict[str, str] = {}  # of the drafts that are known already
        self._numbered = layout.by_number(self._manifest.clusters)
        old = {name for one in self._manifest.clusters for name in one.domains}
        if previous and self._in_place and 2 * len(gone := old.difference(names)) > len(old):
            raise ValueError(
                f"{len(gone):,} of the {len(old):,} domains in {folder} are not in the input, such "
                f"as {min(gone)!r}, and would lose their ids: give the old memories too, or "
                "export to another folder"
            )

    def numbers(self, clusters: Mapping[Label, list[str]]) -> dict[Label, int]:
        """For the clusters' files, since labels that are users' text stay out of file names.

        A label that is no number has its earlier one, or else that of most of its domains.
        """
        taken: dict[int, Label] = {}
        for label in sorted(clusters, key=lambda x: isinstance(x, str)):
            if (number := as_number(label)) is not None:
                taken.setdefault(number, label)
        placed = set(taken.values())
        for number, one in self._numbered.items():
            if one.label in clusters and one.label not in placed and number not in taken:
                taken[number] = one.label
        homes = {name: n for n, one in self._numbered.items() for name in one.domains}
        unused = (n for n in count() if n not in self._numbered)
        found = {label: number for number, label in taken.items()}
        for label, names in clusters.items():
            if label not in found:
                old = Counter(homes[x] for x in names if x in homes).most_common(1)
                found[label] = next(n for n in chain(dict(old), unused) if n not in taken)
                taken[found[label]] = label
        return found

    def next_id(self, numbers: Collection[int]) -> int:
        """Above every number that a cluster's files have had."""
        return max(layout.next_id(self._manifest), max(numbers) + 1)

    def has_changed(self, model: Path, digests: Mapping[str, str]) -> bool | None:
        """Whether the cluster with that file had other text. None if that is not known."""
        if not (self._manifest.digests and self._replaced.digests):
            return None
        return any(texts.get(model.name) != digests for texts in self._texts)

    def is_as_replaced(self, drafts: list[Path]) -> bool:
        sums = self._replaced.checksums
        return all(sums.get(x.name) == self.checksums[x.name] for x in drafts)

    def keep_model(
        self, draft: Path, digests: Mapping[str, str], settings: Mapping[str, Any], exact: bool
    ) -> int | None:
        """Makes `draft` the cluster's earlier model, if that is of the same text and settings.

        Returns its vocabulary size, which must be that in the `settings` only if `exact`.
        """
        manifest = self._manifest
        size, wanted = manifest.vocabulary_sizes.get(draft.name), settings["vocabulary_size"]
        fits = (
            self._texts[0].get(draft.name) == digests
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


def _texts_of(manifest: layout.Manifest) -> dict[str, dict[str, str | None]]:
    """By the file of each cluster's model, the digests of its domains."""
    return {
        one.model.name: {name: manifest.digests.get(name) for name in one.domains}
        for one in manifest.clusters
    }
