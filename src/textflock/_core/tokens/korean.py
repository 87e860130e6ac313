"""Korean joins nouns into compounds, and particles to both, so words share syllables, not stems."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from textflock._core.tokens.forms import is_hangul
from textflock._core.tokens.numbering import NumberedTexts
from textflock._core.tokens.terms import count_ids
from textflock._kernels.arrays import Csr, Int32s


def with_syllables(
    numbered: NumberedTexts,
    term_of_word: Int32s,
    counts: Csr,
    names: list[str],
    spellings: list[str],
) -> tuple[Csr, list[str], list[str]]:
    """Adds each word's first syllable and later pairs of syllables to its stem, the first pair.

    A stem is spelled as the start that its words share, and a piece as its commonest word's stem.
    """
    words, n_words = numbered.words, len(numbered.words)
    by_use = np.argsort(-np.bincount(numbered.ids, minlength=n_words), kind="stable").tolist()
    korean = [w for w in by_use if term_of_word[w] >= 0 and is_hangul(words[w])]
    sharing = defaultdict(list)
    for w in korean:
        sharing[term_of_word[w]].append(words[w])
    spellings = list(spellings)
    for term, own in sharing.items():
        spellings[term] = _shared_start(min(own), max(own))

    columns = {name: column for column, name in enumerate(names)}
    rows, pieces = [], []
    for w in korean:
        word = words[w]
        later = [word[start : start + 2] for start in range(1, len(word) - 1)]
        for piece in [word[0], *later] if len(word) > 1 else ():
            if piece not in columns:
                columns[piece] = len(columns)
                spellings.append(spellings[term_of_word[w]])
            rows.append(w)
            pieces.append(columns[piece])
    pieces_of = sparse.csr_array((np.ones(len(rows)), (rows, pieces)), (n_words, len(columns)))
    bags = count_ids(numbered.ids, numbered.offsets, n_words)
    stems = sparse.csr_array(
        (counts.data, counts.indices, counts.indptr), (bags.shape[0], len(columns))
    )
    return (stems + bags @ pieces_of).tocsr(), list(columns), spellings


def _shared_start(first: str, last: str) -> str:
    return next((first[:i] for i, char in enumerate(first) if char != last[i]), first)
