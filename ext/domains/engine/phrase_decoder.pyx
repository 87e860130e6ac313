"""A phrase-based beam decoder over a linear mixture of language models.

Stack c holds the hypotheses that cover c source words. Model 0 must know every n-gram of the
others: its state then decides theirs, and alone keys both recombination and the cache.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from core.scratch cimport zeros
from core.sparse_rows cimport SparseRows, view_rows
from lm.ngram_walk cimport Model, step, view_model
from lm.ngrams cimport CLOSE_ID, FIRST_WORD_ID, OPEN, ROOT
from lm.pair_hash cimport home_slot, pair_key

import numpy as np

cpdef enum:
    LONGEST_PHRASE = 6  # in source words
    WINDOW = 5  # a phrase taken out of order ends within this many words of the first gap

cdef enum:
    CACHE_SLOTS = 4096
    WORDS_PER_POLL = 512

cdef struct Choice:
    double score  # all but the language model
    double hope  # with the model's guess, which lacks a history
    int32_t option

cdef struct Hypothesis:
    double score
    double rank  # with an estimate for the words that remain
    int64_t parent
    int32_t option, gap, end
    uint32_t covered  # bit b stands for word gap + b

cdef struct Stack:
    double best, worst  # ranks; `worst` counts only once the stack is full
    int32_t size, worst_at

cdef struct Cached:
    double log_p
    int32_t state, word  # word 0 marks an empty slot


cdef inline double biased_count(const SparseRows *rows, int64_t row,
                                const double *bias) noexcept nogil:
    cdef double total = 0
    cdef int64_t e
    for e in range(rows.starts[row], rows.starts[row + 1]):
        total += bias[rows.indices[e]] * rows.values[e]
    return total


@cython.final
cdef class Decoder:
    """The scratch space of one thread, for sentences of up to `longest` words."""

    cdef list owned
    cdef const int32_t[:, ::1] phrase_at
    cdef const int64_t[::1] option_start, word_start
    cdef const int32_t[::1] words
    cdef const double[::1] fixed, guess, shares, bias
    cdef SparseRows pair_counts, phrase_counts  # with a column for each domain
    cdef double forward_weight, distortion, margin
    cdef Py_ssize_t n_models, beam, breadth
    cdef Model *models
    cdef Cached *cache
    cdef int32_t *cached_states
    cdef int32_t *walking
    cdef Choice *choices  # [word, length - 1, breadth]
    cdef int32_t *n_choices
    cdef double *hole  # [word, length]: the best hope of that span
    cdef double *tail  # the same, from a word to the end
    cdef Stack *stacks
    cdef Hypothesis *hypotheses
    cdef int32_t *states

    def __init__(self, table, list models, shares, bias, search, Py_ssize_t longest):
        self.owned = [table, models]
        self.phrase_at, self.option_start = table.phrase_at, table.option_start
        self.word_start, self.words = table.word_start, table.words
        self.fixed, self.guess, self.shares, self.bias = table.fixed, table.guess, shares, bias
        self.pair_counts, self.phrase_counts = view_rows(table.pairs), view_rows(table.phrases)
        self.forward_weight, self.distortion = search.forward, search.distortion
        self.margin, self.beam, self.breadth = search.margin, search.beam, search.breadth
        self.n_models = len(models)
        cdef Py_ssize_t m, places = longest + 1, spans = places * LONGEST_PHRASE
        cdef size_t state_size = self.n_models * sizeof(int32_t)
        self.models = <Model *>zeros(self.owned, self.n_models, sizeof(Model))
        for m, model in enumerate(models):
            self.models[m] = view_model(model.counts, model.probability, model.backoff, model.edges)
        self.cache = <Cached *>zeros(self.owned, CACHE_SLOTS, sizeof(Cached))
        self.cached_states = <int32_t *>zeros(self.owned, CACHE_SLOTS, state_size)
        self.walking = <int32_t *>zeros(self.owned, 1, state_size)
        self.choices = <Choice *>zeros(self.owned, spans * self.breadth, sizeof(Choice))
        self.n_choices = <int32_t *>zeros(self.owned, spans, sizeof(int32_t))
        self.hole = <double *>zeros(self.owned, places * WINDOW, sizeof(double))
        self.tail = <double *>zeros(self.owned, places, sizeof(double))
        self.stacks = <Stack *>zeros(self.owned, places, sizeof(Stack))
        self.hypotheses = <Hypothesis *>zeros(self.owned, places * self.beam, sizeof(Hypothesis))
        self.states = <int32_t *>zeros(self.owned, places * self.beam, state_size)

    def decode(self, int64_t start, int64_t stop, poll):
        """The best score and target words for the source words from `start` to `stop`."""
        cdef int32_t n = stop - start, size, slot
        cdef int64_t at, w
        with nogil:
            self.gather_choices(start, n)
            self.estimate_futures(n)
            self.open_stacks(n)
            for size in range(n):
                if size % WORDS_PER_POLL == WORDS_PER_POLL - 1:
                    with gil:
                        poll()
                self.expand_stack(size, n)
        at = n * self.beam
        for slot in range(self.stacks[n].size):
            if self.hypotheses[n * self.beam + slot].rank == self.stacks[n].best:
                at = n * self.beam + slot
                break
        score, target = self.hypotheses[at].rank, []
        while at:
            slot = self.hypotheses[at].option
            for w in range(self.word_start[slot + 1] - 1, self.word_start[slot] - 1, -1):
                target.append(self.words[w])
            at = self.hypotheses[at].parent
        target.reverse()
        return score, target

    cdef void gather_choices(self, int64_t start, int32_t n) noexcept nogil:
        """The `breadth` most hopeful options of every span, best first."""
        cdef Py_ssize_t span, size, at
        cdef int32_t phrase, option
        cdef double total, score
        cdef Choice *kept
        for span in range(<Py_ssize_t>n * LONGEST_PHRASE):
            phrase = self.phrase_at[start + span // LONGEST_PHRASE, span % LONGEST_PHRASE]
            kept, size = self.choices + span * self.breadth, 0
            if phrase >= 0:
                total = biased_count(&self.phrase_counts, phrase, &self.bias[0])
                for option in range(self.option_start[phrase], self.option_start[phrase + 1]):
                    score = self.fixed[option] + self.forward_weight * log(
                        biased_count(&self.pair_counts, option, &self.bias[0]) / total
                    )
                    at = size
                    size = min(size + 1, self.breadth)
                    while at and kept[at - 1].hope < score + self.guess[option]:
                        if at < size:
                            kept[at] = kept[at - 1]
                        at -= 1
                    if at < size:
                        kept[at] = Choice(score, score + self.guess[option], option)
            self.n_choices[span] = size

    cdef void estimate_futures(self, int32_t n) noexcept nogil:
        cdef Py_ssize_t word, first, length, span
        cdef double hope
        cdef double *hole
        self.tail[n] = self.hole[<Py_ssize_t>n * WINDOW] = 0
        for word in range(n - 1, -1, -1):
            hole = self.hole + word * WINDOW
            hole[0], self.tail[word] = 0, -INFINITY
            for length in range(1, WINDOW):
                hole[length] = -INFINITY
            for first in range(1, min(LONGEST_PHRASE, n - word) + 1):
                span = word * LONGEST_PHRASE + first - 1
                if self.n_choices[span]:
                    hope = self.choices[span * self.breadth].hope
                    self.tail[word] = max(self.tail[word], hope + self.tail[word + first])
                    for length in range(first, min(WINDOW, n - word + 1)):
                        hole[length] = max(
                            hole[length], hope + hole[first * WINDOW + length - first]
                        )

    cdef inline double future(self, const Hypothesis *h) noexcept nogil:
        """The jump back to the gap is charged now, so that putting it off gains nothing."""
        cdef double total = -self.distortion * abs(h.end - h.gap)
        cdef Py_ssize_t word = h.gap, length = 0
        cdef uint32_t covered = h.covered
        while covered:
            if covered & 1:
                total += self.hole[(word - length) * WINDOW + length]
                length = 0
            else:
                length += 1
            word += 1
            covered >>= 1
        return total + self.tail[word]

    cdef void open_stacks(self, int32_t n) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(n + 1):
            self.stacks[i] = Stack(-INFINITY, -INFINITY, 0, 0)
        memset(self.hypotheses, 0, sizeof(Hypothesis))
        self.stacks[0] = Stack(0, -INFINITY, 1, 0)
        for i in range(self.n_models):
            self.states[i] = OPEN if self.models[i].counts.order > 1 else ROOT

    cdef void expand_stack(self, int32_t size, int32_t n) noexcept nogil:
        """Phrases at the gap go first: they are the likeliest, and raise the bar for the rest."""
        cdef int32_t skip, length
        cdef int64_t at, first = size * self.beam
        cdef Hypothesis *h
        for skip in range(WINDOW):
            for at in range(first, first + self.stacks[size].size):
                h = self.hypotheses + at
                if h.rank < self.stacks[size].best - self.margin:
                    continue
                for length in range(1, 1 + min(WINDOW - skip if skip else LONGEST_PHRASE,
                                               n - h.gap - skip)):
                    if h.covered >> (skip + length - 1) & 1:
                        break
                    self.extend(at, h.gap + skip, length, size + length, size + length == n)

    cdef inline void extend(self, int64_t parent, int32_t start, int32_t length, int32_t size,
                            bint last) noexcept nogil:
        cdef Py_ssize_t span = <Py_ssize_t>start * LONGEST_PHRASE + length - 1, c
        if not self.n_choices[span]:
            return
        cdef Hypothesis new = self.hypotheses[parent]
        cdef double before = new.score - self.distortion * abs(start - new.end)
        new.covered |= ((1u << length) - 1) << (start - new.gap)
        while new.covered & 1:
            new.covered >>= 1
            new.gap += 1
        new.parent, new.end = parent, start + length
        cdef double future = self.future(&new), bar
        cdef Stack *stack = self.stacks + size
        cdef Choice *choice
        cdef int64_t w
        for c in range(self.n_choices[span]):
            choice = self.choices + span * self.breadth + c
            bar = max(stack.best - self.margin, stack.worst) - future
            if before + choice.hope + self.margin < bar:
                break
            new.score, new.option = before + choice.score, choice.option
            memcpy(self.walking, self.states + parent * self.n_models,
                   self.n_models * sizeof(int32_t))
            for w in range(self.word_start[new.option], self.word_start[new.option + 1]):
                if new.score <= bar:
                    break
                new.score += self.walk(self.words[w] + FIRST_WORD_ID)
            if last and new.score > bar:
                new.score += self.walk(CLOSE_ID)
            if new.score > bar:
                new.rank = new.score + future
                self.push(&new, size)

    cdef inline double walk(self, int32_t word) noexcept nogil:
        """The mixture's log p(word), moving `walking` on."""
        cdef size_t slot = home_slot(pair_key(self.walking[0], word), CACHE_SLOTS - 1)
        cdef Cached *entry = self.cache + slot
        cdef int32_t *after = self.cached_states + slot * self.n_models
        cdef double p = 0
        cdef Py_ssize_t m
        if entry.word != word or entry.state != self.walking[0]:
            entry.word, entry.state = word, self.walking[0]
            for m in range(self.n_models):
                after[m] = self.walking[m]
                p += self.shares[m] * step(self.models + m, after + m, word)
            entry.log_p = log(p)
        memcpy(self.walking, after, self.n_models * sizeof(int32_t))
        return entry.log_p

    cdef inline void push(self, const Hypothesis *new, int32_t size) noexcept nogil:
        cdef Stack *stack = self.stacks + size
        cdef Hypothesis *held = self.hypotheses + size * self.beam
        cdef int32_t *states = self.states + size * self.beam * self.n_models
        cdef int32_t slot
        for slot in range(stack.size):
            if (states[slot * self.n_models] == self.walking[0] and held[slot].end == new.end
                    and held[slot].gap == new.gap and held[slot].covered == new.covered):
                if held[slot].rank >= new.rank:
                    return
                break
        else:
            slot = stack.size if stack.size < self.beam else stack.worst_at
            stack.size = min(stack.size + 1, self.beam)
        held[slot] = new[0]
        memcpy(states + slot * self.n_models, self.walking, self.n_models * sizeof(int32_t))
        stack.best = max(stack.best, new.rank)
        if stack.size == self.beam:
            stack.worst = INFINITY
            for slot in range(stack.size):
                if held[slot].rank < stack.worst:
                    stack.worst, stack.worst_at = held[slot].rank, slot


def guesses(model, const int32_t[::1] words, const int64_t[::1] word_start):
    """The log probability of each phrase, with no history."""
    cdef Model walked = view_model(model.counts, model.probability, model.backoff, model.edges)
    result = np.zeros(word_start.shape[0] - 1)
    cdef double[::1] out = result
    cdef Py_ssize_t option
    cdef int64_t w
    cdef int32_t state
    with nogil:
        for option in range(out.shape[0]):
            state = ROOT
            for w in range(word_start[option], word_start[option + 1]):
                out[option] += log(step(&walked, &state, words[w] + FIRST_WORD_ID))
    return result
