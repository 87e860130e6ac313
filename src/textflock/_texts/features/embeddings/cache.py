"""The vectors of texts that a model has embedded before, kept for this user between runs.

Much of a text can be recovered from its vector. So each is enciphered with a key made from the
text, and only someone who has the text can find its vector, or read it.
"""

import os
from hashlib import blake2b, shake_128
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_digest

from textflock._core.execution.threads import spans
from textflock._core.files.store import Store
from textflock._kernels.arrays import Singles

_USUAL_MEGABYTES = 1000
_OFF, _ON = ("off", "0", "no", "false"), ("", "on", "1", "yes", "true")
_NAME, _CHECK = 16, 8  # bytes
_AT_ONCE = 8192


class VectorCache:
    """`identity` is all that the vectors depend on besides the texts. None keeps nothing."""

    def __init__(self, identity: bytes | None) -> None:
        self._store = _users_store() if identity else None
        self._model = blake2b(identity or b"", person=b"vector cache 1").digest()

    def fill(self, texts: list[str], vectors: Singles) -> list[int]:
        """Writes the rows that it has whole into `vectors`, and lists the others."""
        if self._store is None:
            return list(range(len(texts)))
        missing, size = [], vectors[0].nbytes
        for start, stop in spans(len(texts), _AT_ONCE):
            secrets = list(map(self._secret, texts[start:stop]))
            found = self._store.get([secret[:_NAME] for secret in secrets])
            for row, secret in enumerate(secrets, start):
                plain = _cipher(found.get(secret[:_NAME], b""), secret)
                if len(plain) == size + _CHECK and xxh3_64_digest(plain[:size]) == plain[size:]:
                    vectors[row] = np.frombuffer(plain, np.float32, vectors.shape[1])
                else:
                    missing.append(row)
        return missing

    def put(self, texts: list[str], vectors: Singles) -> None:
        if self._store is not None:
            entries = {}
            for secret, vector in zip(map(self._secret, texts), vectors, strict=True):
                plain = vector.tobytes()
                entries[secret[:_NAME]] = _cipher(plain + xxh3_64_digest(plain), secret)
            self._store.put(entries)

    def _secret(self, text: str) -> bytes:
        """Its first bytes name the entry, and the others are the key."""
        return blake2b(text.encode(), key=self._model, digest_size=_NAME + 32).digest()


def _cipher(content: bytes, secret: bytes) -> bytes:
    """Its own inverse. A key never meets two different vectors, so it needs no nonce."""
    stream = shake_128(secret[_NAME:]).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()


def _users_store() -> Store | None:
    named = os.environ.get("TEXTFLOCK_CACHE", "")
    if named.lower() in _OFF:
        return None
    size = os.environ.get("TEXTFLOCK_CACHE_MB") or str(_USUAL_MEGABYTES)
    if not size.isdecimal():
        raise ValueError(f"TEXTFLOCK_CACHE_MB must be a whole number of megabytes, not {size!r}")
    if not int(size):
        return None
    caches = os.environ.get("XDG_CACHE_HOME", "")
    usual = Path(caches if os.path.isabs(caches) else "~/.cache", "textflock", "embeddings")
    # A folder that the user names may hold other things, and ours is made private.
    chosen = Path(named, "textflock-embeddings") if named.lower() not in _ON else usual
    try:
        folder = chosen.expanduser()
    except RuntimeError:  # a user with no home
        return None
    return Store(folder / "vectors.sqlite", int(size) * 10**6)
