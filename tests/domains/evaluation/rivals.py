"""Two engines that any real one must beat."""

import re


class Copying:
    def train(self, domains):
        pass

    def translate(self, clusters, documents):
        return [document.sources for document in documents]


class NearestSegment:
    """The translation of the stored source, of any domain, at the least edit distance in words."""

    def train(self, domains):
        self.pairs = [pair for pairs in domains.values() for pair in pairs]
        self.stored = [words(source) for source, _ in self.pairs]

    def translate(self, clusters, documents):
        from rapidfuzz.distance.Levenshtein import normalized_distance
        from rapidfuzz.process import cdist

        asked = [words(source) for document in documents for source in document.sources]
        nearest = iter(cdist(asked, self.stored, scorer=normalized_distance).argmin(axis=1))
        return [[self.pairs[next(nearest)][1] for _ in d.sources] for d in documents]


def words(text):
    return re.findall(r"\w+|[^\w\s]", text.lower())
