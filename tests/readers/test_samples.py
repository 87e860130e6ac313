"""Files as real tools wrote them, and the real corpora."""

import csv
import gzip
import lzma
import warnings

from textflock import read_domains
from textflock._readers.texts import read_texts


def test_every_sample_gives_its_count_and_first_pair(data):
    warnings.filterwarnings("ignore", "skipped|the target mixes")
    with open(data / "formats/INDEX.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    found, expected = {}, {}
    for row in rows:
        name, languages = row["file"], {key: row[key] for key in ("source_lang", "target_lang")}
        domains = read_domains(data / "formats" / name, **languages)
        pairs = [pair for segments in domains.values() for pair in segments]
        found[name] = len(pairs), pairs[0] if pairs else ("", "")
        expected[name] = int(row["pairs"]), (row["first_source"], row["first_target"])
    # The index ignores states. Three of these targets are marked as untranslated, and are copies.
    expected["matecat-12-state.xliff"] = 7, ("Please upload an image",) * 2
    assert len(expected) >= 30
    assert found == expected


def rows_of(content):
    return [line.split("\t") for line in content.decode().split("\n")[1:-1]]


def test_the_memories_read_exactly(data):
    path = data / "memories/en-it.tsv.xz"
    expected = {}
    for domain, _, source, target in rows_of(lzma.decompress(path.read_bytes())):
        expected.setdefault(domain, []).append((source, target))
    domains = read_domains(path)
    assert list(domains) == sorted(expected)
    assert domains == expected


def test_the_labelled_texts_read_exactly(data):
    paths = sorted((data / "texts").glob("*.tsv.gz"))
    assert paths
    for path in paths:
        table = read_texts(path, need_labels=True)
        rows = [list(row) for row in zip(table.labels, table.texts, strict=True)]
        expected = rows_of(gzip.decompress(path.read_bytes()))
        if path.name.startswith("sib200"):  # its makers wrapped and doubled every quote
            expected = list(csv.reader(map("\t".join, expected), delimiter="\t"))
        assert rows == expected
