"""Which languages a corpus has, and which of them each text is in."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from textflock._core.tokens.language import (
    commonest_words,
    likeliest_language,
    stop_words_among,
    stop_words_of,
    tells_language,
)
from textflock._core.tokens.numbering import NumberedTexts, ids_in
from textflock._core.tokens.terms import count_ids, document_frequencies
from textflock._kernels.arrays import Labels, offsets_of

# By English name, the commonest first. Of several, each has the words that its texts used.
Languages = dict[str, list[str]]

_MOST_LANGUAGES, _TRIED = 8, 4
_LEAST_TEXTS, _LEAST_SHARE = 3, 0.01
_CLEAR_LEAD, _LEAD_A_TOKEN = 2, 0.12  # stop words
_LEAST_USES, _PURITY = 2, 0.9  # texts, and the share of a word's rate that is one language's


def find_languages(texts: NumberedTexts) -> Languages:
    """Another language counts if its stop words clearly win enough of the texts."""
    names = [likeliest_language(common := commonest_words(texts))]
    least = max(_LEAST_TEXTS, _LEAST_SHARE * (len(texts.offsets) - 1))
    leads = np.maximum(_CLEAR_LEAD, _LEAD_A_TOKEN * np.diff(texts.offsets))
    while len(names) < _MOST_LANGUAGES:
        for word in frozenset().union(*map(stop_words_of, names)).intersection(common):
            del common[word]
        gains = stop_words_among(common)
        hopeful = [name for name in gains if gains[name] >= _CLEAR_LEAD * least]
        for name in sorted(hopeful, key=gains.__getitem__, reverse=True)[:_TRIED]:
            votes = _stop_word_votes(texts, [*names, name])
            if (votes[-1] >= votes[:-1].max(axis=0) + leads).sum() >= least:
                names.append(name)
                break
        else:
            break
    return _learn_words(texts, names, least) if names[1:] else {names[0]: []}


def _learn_words(texts: NumberedTexts, names: list[str], least: float) -> Languages:
    """From the texts that stop words place. The words then place those that have none."""
    votes = _stop_word_votes(texts, names)
    second, best = np.sort(votes, axis=0)[-2:]
    # The first guess may have been a language that only resembles two of the others.
    wins = np.bincount(votes.argmax(axis=0)[best >= second + _CLEAR_LEAD], minlength=len(names))
    ranked = [names[i] for i in np.argsort(-wins, kind="stable") if wins[i] >= least]
    if len(ranked) < 2:
        return {names[0]: []}
    votes = _stop_word_votes(texts, ranked)
    second, best = np.sort(votes, axis=0)[-2:]
    spoken, counts = (
        np.where(best > second, votes.argmax(axis=0), -1),
        count_ids(texts.ids, texts.offsets, len(texts.words)),
    )
    uses = np.array([document_frequencies(counts[spoken == i]) for i in range(len(ranked))])
    rates = uses / uses.sum(axis=1, keepdims=True)
    is_own = (uses >= _LEAST_USES) & (rates >= _PURITY * rates.sum(axis=0))
    words = np.array(texts.words, object)
    return {
        name: sorted(filter(tells_language, words[own]))
        for name, own in zip(ranked, is_own, strict=True)
    }


def language_of_each(texts: NumberedTexts, languages: Languages) -> Labels:
    """Its place among the `languages`. A text with no sign of any has the first."""
    votes = _stop_word_votes(texts, list(languages))
    owners = {word: place for place, own in enumerate(languages.values()) for word in own}
    votes += _count(texts, ids_in(owners, texts.words) == np.arange(len(languages))[:, None])
    return np.asarray(votes.argmax(axis=0), np.int64)


def apart_by_language(
    texts: NumberedTexts, spoken: Labels, n_languages: int
) -> tuple[NumberedTexts, list[list[str]]]:
    """With each language's words after those of the one before; and the words of each."""
    n = len(texts.words)
    pairs, ids = np.unique(
        np.repeat(spoken, np.diff(texts.offsets)) * n + texts.ids, return_inverse=True
    )
    words = [texts.words[word] for word in (pairs % n).tolist()]
    ends = np.searchsorted(pairs, n * np.arange(n_languages + 1)).tolist()
    return NumberedTexts(words, ids.astype(np.int32), texts.offsets), [
        words[a:b] for a, b in pairwise(ends)
    ]


def _stop_word_votes(texts: NumberedTexts, names: list[str]) -> NDArray[np.int64]:
    places = {word: place for place, word in enumerate(texts.words)}
    marks = np.zeros((len(names), len(places) + 1), bool)  # the last takes the -1s
    for own, name in zip(marks, names, strict=True):
        own[ids_in(places, filter(tells_language, stop_words_of(name)))] = True
    return _count(texts, marks)


def _count(texts: NumberedTexts, marks: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each row of marks on words, how many of each text's tokens have one."""
    return np.array([np.diff(offsets_of(own[texts.ids])[texts.offsets]) for own in marks])
