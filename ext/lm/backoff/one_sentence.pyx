# cython: binding=False
"""Scores one sentence, from its string to its result, with no array and no Python in between."""

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from core.tokens.code_points cimport length_of, read_codes, write_utf8
from core.tokens.entries cimport CODE_MASK, KIND_SHIFT, SPACE, UNSETTLED, kinds_that_join
from core.tokens.settling cimport CAPITAL_SIGMA, LONGEST, Clusters, settle_clusters
from lm.backoff.matching cimport Sums, Tables, add_up, score_text, tables_of
from lm.backoff.short_walk cimport HINT_BITS, MOST_TOKENS, score_short
from lm.backoff.spellings cimport Spellings, empty_hash, hash_on, slot_of, spellings_of
from lm.backoff.trie cimport NONE, UNKNOWN
from lm.ngrams cimport CLOSE_ID, OPEN

cimport cython

cdef extern from "core/clock.h":
    double tf_seconds()

cdef enum:
    SHORT = 256  # characters, for which the stack has room
    LONG = 4096  # characters, from which on other threads may run
    SPARE = 2 * LONGEST
    CELLS_EACH = 4  # of 8 bytes, which hold a place in each array of `Work`

# Seconds. To ask a file's size takes longer than a sentence does, and to overwrite it, than this.
cdef double TRUSTED_FOR = 4e-6

# The GIL guards both.
cdef Clusters known_clusters
cdef uint32_t hints[1 << HINT_BITS]

cdef struct Work:
    Py_ssize_t room  # in each array, for characters or for tokens
    Py_ssize_t n_codes, n_tokens
    int marker  # the last of the reserved words that the text holds, or -1
    double *scores
    uint32_t *codes
    uint32_t *spare_codes
    int32_t *text  # the opener, and then `ids`
    int32_t *ids
    uint8_t *letters  # of one word
    uint8_t *lengths
    double stack[(2 * SHORT + SPARE) * CELLS_EACH]


cdef inline object make_room(Work *work, Py_ssize_t n):
    """Returns whatever owns the memory. Normal forms can be longer than their text."""
    cdef Py_ssize_t room = 2 * n + SPARE
    owner = None if n <= SHORT else PyByteArray_FromStringAndSize(NULL, 8 * room * CELLS_EACH)
    work.room = room
    work.scores = &work.stack[0] if n <= SHORT else <double *>PyByteArray_AsString(owner)
    work.codes = <uint32_t *>(work.scores + room)
    work.spare_codes = work.codes + room
    work.text = <int32_t *>(work.spare_codes + room)
    work.ids = work.text + 1
    work.letters = <uint8_t *>(work.text + room)
    work.lengths = work.letters + 4 * room
    return owner


cdef inline object read_text(Work *work, text):
    work.n_codes = length_of(text)
    owner = make_room(work, work.n_codes)
    read_codes(text, work.codes, work.n_codes)
    return owner


cdef inline int spell(uint32_t code, uint8_t *out, uint64_t *hashed) noexcept nogil:
    """Writes and hashes a character, and returns how many bytes it took."""
    cdef int i, size = write_utf8(code, out)
    for i in range(size):
        hashed[0] = hash_on(hashed[0], out[i])
    return size


@cython.final
cdef class SentenceScorer:
    """Any number of threads may use one. `_lm/backoff/one_by_one.py` says what it is made from."""

    cdef Tables model
    cdef Spellings words, reserved
    cdef const uint32_t *entries
    cdef object held, split, learn, settle, check_file, checked_text, warn, poll
    cdef double checked_at

    def __init__(self, trie, lexicon, *, reserved, entries, split, learn, settle, check_file,
                 checked_text, warn, poll):
        cdef const uint32_t[::1] table = entries
        self.held = trie, lexicon, reserved, entries
        self.model, self.entries = tables_of(trie), &table[0]
        self.words, self.reserved = spellings_of(lexicon), spellings_of(reserved)
        self.split, self.learn, self.settle = split, learn, settle
        self.check_file, self.checked_text = check_file, checked_text
        self.warn, self.poll, self.checked_at = warn, poll, -1

    cdef inline int _check_file(self) except -1:
        if self.check_file is not None and tf_seconds() - self.checked_at > TRUSTED_FOR:
            self.check_file()
            self.checked_at = tf_seconds()
        return 0

    cdef inline uint32_t _learn_all(self, const Work *work) except? 0:
        """Has every character's entry filled, and returns the bits that any of them has."""
        cdef uint32_t bits = 0
        for i in range(work.n_codes):
            if not self.entries[work.codes[i]]:
                self.learn(work.codes[i])
            bits |= self.entries[work.codes[i]]
        return bits

    cdef object _settle(self, Work *work, text, owner):
        cdef Py_ssize_t size = -1
        if work.n_codes < LONG:
            for i in range(work.n_codes):
                if work.codes[i] == CAPITAL_SIGMA:
                    return self._read(work, text.lower())
            size = settle_clusters(&known_clusters, text, work.codes, work.n_codes, self.entries,
                                   work.spare_codes, work.room - 2, self.settle)
        if size < 0:
            owner = read_text(work, self.settle(text))
        else:
            work.codes, work.n_codes = work.spare_codes, size
        self._learn_all(work)
        return owner

    cdef object _read(self, Work *work, text):
        owner = read_text(work, text)
        if self.settle is not None and self._learn_all(work) & UNSETTLED:
            return self._settle(work, text, owner)
        return owner

    cdef inline void _add_word(self, Work *work, Py_ssize_t length, uint64_t hashed) noexcept nogil:
        cdef int32_t id = self.words.slots[slot_of(&self.words, work.letters, length, hashed)]
        work.n_tokens += 1
        work.text[work.n_tokens] = max(id, <int32_t>UNKNOWN)
        if length and work.letters[0] == b"<":
            id = self.reserved.slots[slot_of(&self.reserved, work.letters, length, hashed)]
            work.marker = max(work.marker, id)

    cdef void _add_words(self, Work *work) noexcept nogil:
        cdef const uint32_t *entries = self.entries
        cdef const uint32_t *codes = work.codes
        cdef uint8_t *letters = work.letters
        cdef Py_ssize_t length, at = 0, end = work.n_codes
        cdef uint32_t entry, joins
        cdef uint64_t hashed
        while at < end:
            entry = entries[codes[at]]
            at += 1
            if entry >> KIND_SHIFT == SPACE:
                continue
            joins, length, hashed = kinds_that_join(entry >> KIND_SHIFT), 0, empty_hash()
            while True:
                length += spell(entry & CODE_MASK, letters + length, &hashed)
                if at == end:
                    break
                entry = entries[codes[at]]
                if not joins >> (entry >> KIND_SHIFT) & 1:
                    at += entry >> KIND_SHIFT == SPACE
                    break
                at += 1
            self._add_word(work, length, hashed)

    cdef object _add_tokens(self, Work *work, list tokens):
        """Those of a user's tokeniser."""
        cdef Py_ssize_t i, n, length, most = len(tokens)
        cdef uint64_t hashed
        for token in tokens:
            most = max(most, length_of(token))
        owner = make_room(work, most)
        self._check_file()
        for token in tokens:
            n, length, hashed = length_of(token), 0, empty_hash()
            read_codes(token, work.codes, n)
            for i in range(n):
                length += spell(work.codes[i], work.letters + length, &hashed)
            self._add_word(work, length, hashed)
        return owner

    cdef inline int _walk(self, Work *work, bint opens, bint closes) except -1:
        work.text[0] = <int32_t>OPEN if opens else <int32_t>NONE
        work.text[work.n_tokens + 1] = CLOSE_ID
        work.n_tokens += closes
        if work.n_tokens <= MOST_TOKENS:
            score_short(&self.model, work.text[0], work.ids, work.n_tokens, work.scores,
                        work.lengths, hints)
            return 0
        with nogil:
            score_text(&self.model, work.text, work.n_tokens + 1, work.scores,
                       <int32_t *>work.spare_codes, work.lengths, self.poll)
        return 0

    cdef object _score(self, Work *work, sentence, bint opens, bint closes):
        """Fills `work`, whose arrays last as long as what this returns."""
        if type(sentence) is not str:
            sentence = self.checked_text(sentence)
        work.n_tokens, work.marker = 0, -1
        if self.split is not None:
            owner = self._add_tokens(work, self.split(sentence))
        else:
            owner = self._read(work, sentence)
            self._check_file()
            if work.n_codes < LONG:
                self._add_words(work)
            else:
                with nogil:
                    self._add_words(work)
        self._walk(work, opens, closes)
        return owner

    cdef double _total(self, sentence, bint opens, bint closes) except? 1:
        cdef Work work
        _owner = self._score(&work, sentence, opens, closes)
        if work.marker >= 0:
            self.warn(work.marker)
        return add_up(work.scores, work.ids, 0, work.n_tokens).whole

    @cython.always_allow_keywords(False)
    def total_with_markers(self, sentence):
        """`total(sentence, True, True)`. Python passes one argument far more quickly."""
        return self._total(sentence, True, True)

    def total(self, sentence, bint opens, bint closes, /):
        return self._total(sentence, opens, closes)

    def each_token(self, sentence, bint opens, bint closes, /):
        """Its log10 probability, the length of its n-gram, and whether it is unknown."""
        cdef Work work
        _owner = self._score(&work, sentence, opens, closes)
        if work.marker >= 0:
            self.warn(work.marker)
        return [(work.scores[i], work.lengths[i], work.ids[i] == UNKNOWN)
                for i in range(work.n_tokens)]

    def totals(self, sentences, bint opens, bint closes, /):
        """Each one's score, and that of its known words. Then all the tokens, and the unknown."""
        cdef Work work
        cdef Py_ssize_t tokens = 0, unknown = 0
        cdef int marker = -1
        cdef Sums sums
        cdef list whole = [], known = []
        for sentence in sentences:
            _owner = self._score(&work, sentence, opens, closes)
            sums = add_up(work.scores, work.ids, 0, work.n_tokens)
            whole.append(sums.whole)
            known.append(sums.known)
            tokens, unknown = tokens + work.n_tokens, unknown + sums.unknown
            marker = max(marker, work.marker)
        if marker >= 0:
            self.warn(marker)
        return whole, known, tokens, unknown
