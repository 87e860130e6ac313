"""KenLM's own programs, as the peer for language-model work."""

import math
import re
import shutil
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

from textflock._core.tokens.numbering import number_texts
from textflock._lm.outside import kenlm_lines

BUILD = Path(__file__).parents[2] / "build" / "kenlm"
VERSION = "0.3.0"
PROGRAMS = ("lmplz", "query", "build_binary")


@cache
def program(name):
    """One of PROGRAMS: from the PATH, or built from the `kenlm` source package (about 100 s).

    Building needs cmake, and Boost's program_options, system, thread and test libraries.
    """
    if found := shutil.which(name) or shutil.which(name, path=BUILD / "bin"):
        return found
    download = ["download", "--no-deps", "--no-binary=kenlm", f"kenlm=={VERSION}", "-d", BUILD]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with tarfile.open(BUILD / f"kenlm-{VERSION}.tar.gz") as archive:
        archive.extractall(BUILD, filter="data")
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]
    subprocess.run(["cmake", "-S", BUILD / f"kenlm-{VERSION}", "-B", BUILD, *options], check=True)
    subprocess.run(["cmake", "--build", BUILD, "-j2", "--target", *PROGRAMS], check=True)
    return str(BUILD / "bin" / name)


def tokenised(lines):
    """Lines as KenLM takes them, in textflock's default tokens."""
    return "".join(line.decode() + "\n" for line in kenlm_lines(number_texts(list(lines))))


def loss(train, test, vocabulary_size, arpa, order=3):
    """(negative log-likelihood, tokens) of `test` under a model of `train`, written to `arpa`."""
    # A small -S matters: by default lmplz maps 80% of the machine's memory, at a large cost.
    options = ["-o", order, "-S", "40M", "--vocab_estimate", 50_000, "--vocab_pad", vocabulary_size]
    fit = [program("lmplz"), *map(str, options), "--discount_fallback", "--arpa", arpa]
    subprocess.run(fit, input=train.encode(), capture_output=True, check=True)
    query = [program("query"), "-v", "summary", arpa]
    summary = subprocess.run(query, input=test.encode(), capture_output=True, check=True).stdout
    perplexity = float(re.search(rb"including OOVs:\s*(\S+)", summary)[1])
    tokens = int(re.search(rb"Tokens:\s*(\d+)", summary)[1])
    return tokens * math.log(perplexity), tokens
