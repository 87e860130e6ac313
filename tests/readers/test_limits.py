import gzip
import io
import zipfile

import pytest

from tests.readers import documents
from tests.readers.documents import tmx_of, tu, xliff1_of
from tests.readers.oversized import WITH_A_SEGMENT, awkward, past_the_limits
from textflock import read_domains
from textflock._core.checks import limits

PAST = {
    f"{limit}: {name}": (name, content, message)
    for limit, (message, files) in past_the_limits(1.2).items()
    for name, content in files.items()
    if limit != "Decompressed size"  # which takes seconds so near the limit, and is tested below
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", PAST)
def test_input_past_a_limit_is_refused(write, case):
    name, content, message = PAST[case]
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_domains(write(name, content()))


@pytest.mark.filterwarnings("ignore:quotes could wrap")
@pytest.mark.parametrize("name", awkward(0))
def test_awkward_input_within_the_limits_is_read(write, name):
    assert len(read_domains(write(name, awkward(2000)[name]))) == 1


@pytest.mark.parametrize("depth", [255, 256, 989, 990])
def test_arrays_count_as_nesting(write, depth):
    path = write("m.jsonl", '{"text": "a", "b":' + "[" * depth + "]" * depth + "}")
    if depth < limits.NESTING:
        assert read_domains(path) == {"m": ["a"]}
    else:
        with pytest.raises(ValueError, match="line 1: nesting is deeper"):
            read_domains(path)


@pytest.mark.parametrize("name", WITH_A_SEGMENT)
def test_segment_length(write, name):
    longest = "x" * limits.SEGMENT_CHARACTERS
    assert read_domains(write(name, WITH_A_SEGMENT[name](longest)))["m"][-1] in (
        longest,
        ("a", longest),
    )
    with pytest.raises(ValueError, match=f"{name}.*longer than the limit of 1,000,000"):
        read_domains(write(name, WITH_A_SEGMENT[name](longest + "x")))


@pytest.mark.parametrize("depth", [300, 100_000])
def test_nesting(write, depth):
    for name, content in {
        "m.tmx": tmx_of(tu(("en", "<hi>" * depth + "</hi>" * depth))),
        "m.xlf": xliff1_of("<group>" * depth + "</group>" * depth),
        "m.jsonl": '{"a":' * depth + "1" + "}" * depth,
    }.items():
        with pytest.raises(ValueError, match=rf"{name}, line \d: nesting is deeper"):
            read_domains(write(name, content))


def test_an_endless_tag(write):
    with pytest.raises(ValueError, match="tag or comment is longer"):
        read_domains(write("m.tmx", '<tmx a="' + "x" * 3 * limits.TAG_BYTES))


def test_too_many_languages(write):
    with pytest.raises(ValueError, match="more languages"):
        read_domains(write("m.tmx", tmx_of(*(tu((f"x-{n}", "a")) for n in range(501)))))


def test_decompressed_size(write):
    megabyte = gzip.compress(b"a b\n" * 2**18)
    with pytest.raises(ValueError, match="unpacks to more than the limit of 256 MiB"):
        read_domains(write("m.txt.gz", megabyte * 4000))


def test_the_size_limit_spares_ordinary_compression(write, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    lines = [f"line {number}" for number in range(50_000)]
    assert read_domains(write("m.txt.gz", gzip.compress("\n".join(lines).encode()))) == {"m": lines}

    book = io.BytesIO(documents.xlsx([["text"], ["a"]]))
    assert read_domains(write("m.xlsx", book.getvalue())) == {"m": ["a"]}
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(10**7))
    with pytest.raises(ValueError, match="unpacks to more"):
        read_domains(write("m.xlsx", book.getvalue()))


def test_sparse_tables(write, monkeypatch):
    monkeypatch.setattr(limits, "UNSTORED_CELLS", 1000)
    for name, content in {
        "m.csv": "source,target" + "," * 100 + "\na,b" * 20,
        "m.jsonl": "".join(f'{{"{number}": "a"}}\n' for number in range(100)),
        "m.xlsx": documents.xlsx([[*[None] * 100, "a"]] * 20),
    }.items():
        with pytest.raises(ValueError, match="more missing cells"):
            read_domains(write(name, content))


def test_a_bomb_is_found_before_it_is_parsed(write):
    megabyte = gzip.compress(b" " * 2**20)
    content = gzip.compress(b"<tmx>") + megabyte * 10 + gzip.compress(b"<<") + megabyte * 4000
    with pytest.raises(ValueError, match="unpacks to more"):
        read_domains(write("m.tmx.gz", content))


def test_a_start_that_heads_far_past_the_size_limit_is_enough(write):
    content = gzip.compress(b" " * 2**20) * 2000
    damaged = content[: len(content) // 20] + bytes(100) + content[len(content) // 20 :]
    with pytest.raises(ValueError, match="unpacks to more"):
        read_domains(write("m.txt.gz", damaged))
