import bz2
import gzip
import lzma

import pytest

from tests.readers.documents import PAIRS, mo, po, tmx, xliff2
from textflock import read_domains
from textflock._readers.decoding import read_lines

ENGLISH, ITALIAN = ("".join(f"{text}\n" for text in side) for side in zip(*PAIRS, strict=True))


def test_a_mixture(write, tmp_path):
    write("in/z.tmx.gz", gzip.compress(tmx().encode()))
    write("in/sub/a.MQXLIFF.xz", lzma.compress(xliff2().encode()))
    write("in/v1.2.po.bz2", bz2.compress(po()))
    write("in/moses.en", ENGLISH)
    write("in/moses.it.gz", gzip.compress(ITALIAN.encode()))
    domains = read_domains([tmp_path / "in", str(write("m.mo", mo()))])
    assert list(domains) == ["m", "moses", "sub/a", "v1.2", "z"]
    assert list(domains.values()) == [PAIRS] * 5


def test_a_text_file_for_each_domain(write, tmp_path):
    write("b.txt", "one\u2028line\r\n\r\n  two  words \r\n")
    write("a", "three")
    assert read_domains(tmp_path) == {"a": ["three"], "b": ["one line", "two words"]}
    assert read_domains(tmp_path, only=["a"]) == {"a": ["three"]}
    write("c.txt", " \n")
    with pytest.raises(ValueError, match=r"c\.txt: the file is empty"):
        read_domains(tmp_path)


def test_files_of_one_name_stay_apart(write, tmp_path):
    paths = [write(name, tmx()) for name in ("a/x/m.tmx", "b/x/m.tmx", "b/x/other.tmx")]
    paths.append(write("b/x/m.po", po()))
    assert list(read_domains(paths)) == ["a/x/m", "b/x/m.po", "b/x/m.tmx", "other"]
    assert list(read_domains([tmp_path / "a", tmp_path / "b"]))[:2] == ["a/x/m", "b/x/m.po"]


def test_skipped_files_are_reported(write, tmp_path):
    skipped = ["logo.png", "pom.xml", "README.txt", "~$book.xlsx", "run.pl", "package.json"]
    for name in skipped:
        write(name, '{"name": "x"}' if "json" in name else "<project/>")
    write("none.tmx", tmx([]))
    good = write("m.tmx", tmx())
    with pytest.warns(UserWarning, match="skipped") as caught:
        assert read_domains([tmp_path, good]) == {"m": PAIRS}
    report = " ".join(str(warning.message) for warning in caught)
    assert all(name in report for name in [*skipped, "none.tmx", "given twice"])


def test_nothing_to_read(tmp_path):
    with pytest.raises(ValueError, match="no file to read"):
        read_domains(tmp_path)
    with pytest.raises(ValueError, match=r"no file to read in the paths given$"):
        read_domains(tmp_path.glob("*.tmx"))
    with pytest.raises(FileNotFoundError):
        read_domains(tmp_path / "typo.tmx", skip_broken=True)


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (("m.en", "m.it"), {"source_lang": "en"}),
        (("m.en.txt", "m.it.txt"), {"target_lang": "it"}),
        (("m.en-it.en", "m.en-it.it"), {}),
        (("m.src", "m.tgt"), {}),
    ],
)
def test_parallel_files(write, tmp_path, names, options):
    write(names[0], "No translation\n" + ENGLISH.replace(", ", ",\r"))
    write(names[1], "\n" + ITALIAN.rstrip())
    with pytest.warns(UserWarning, match="skipped 1 unit "):
        assert list(read_domains(tmp_path, **options).values()) == [PAIRS]


def test_parallel_files_must_line_up(write, tmp_path):
    write("m.en", ENGLISH)
    write("m.it", ITALIAN)
    with pytest.raises(ValueError, match="--source-lang"):
        read_domains(tmp_path)
    write("n.en", ENGLISH)
    with pytest.raises(ValueError, match=r"n\.en: the file with its other language is missing"):
        read_domains(tmp_path, source_lang="en")
    write("n.it", ITALIAN + "Una in più\n")
    with pytest.raises(ValueError, match=r"n\.en has 3 lines and n\.it has 4 lines"):
        read_domains(tmp_path, source_lang="en")


@pytest.mark.parametrize("module", [gzip, lzma, bz2])
def test_damaged_compression(write, module):
    packed = module.compress(tmx().encode())
    for damaged in packed[:-9], packed[:30] + bytes(20) + packed[50:]:
        with pytest.raises(ValueError, match=r"m\.tmx\.gz: the compressed data is damaged"):
            read_domains(write("m.tmx.gz", damaged))


def test_read_lines_decodes_like_the_rest(write):
    path = write("doc.gz", gzip.compress(" più\r\n\r\nmeno".encode("utf-16")))
    assert read_lines(path) == ["più", "meno"]
    assert read_lines(write("empty.txt", b"\xef\xbb\xbf")) == []
    with pytest.raises(ValueError, match="line 2: this is not utf-8"):
        read_lines(write("doc.txt", b"fine\npi\xf9"), encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Zażółć gęślą jaźń, powiedział człowiek, który właśnie wrócił"),
        ("cp1251", "Суд заседает сегодня, а решение будет завтра"),
        ("cp1252", "Die Gebühr beträgt 5 € – „zu groß“, erklärte der Händler"),
        ("cp932", "裁判所は本日開廷しますが、判決は明日になります"),
    ],
)
def test_windows_code_pages(write, encoding, text):
    with pytest.warns(UserWarning, match="not UTF-8"):
        assert read_lines(write("doc.txt", text.encode(encoding))) == [text]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso8859-2", "Święta są już blisko, więc proszę złożyć zamówienie jeszcze dziś"),
        ("iso8859-5", "Суд заседает сегодня, а решение будет завтра"),
        ("cp866", "Суд заседает сегодня, а решение будет завтра"),
        ("iso8859-7", "Άλλη μια παραγγελία επιβεβαιώθηκε και θα αποσταλεί σύντομα"),
    ],
)
def test_older_code_pages(write, encoding, text):
    with pytest.warns(UserWarning, match="not UTF-8"):
        assert read_lines(write("doc.txt", f"{text}\n".encode(encoding) * 10)) == [text] * 10


def test_a_marked_file_with_a_stray_byte_is_not_guessed_at(write):
    with pytest.raises(ValueError, match="line 3: this is not utf-8"):
        read_lines(write("doc.txt", "più\ngià\n".encode("utf-8-sig") + b"caff\xe8"))


def test_a_guess_at_the_code_page_is_never_silent(write):
    text = "La corte è riunita: “più tardi”, perché è già l’ora"  # short enough to be misjudged
    path = write("doc.txt", text.encode("cp1252"))
    with pytest.warns(UserWarning, match=r"so read as \S+; if that is wrong, set --encoding"):
        read_lines(path)
    assert read_lines(path, encoding="cp1252") == [text]


def test_the_code_page_must_fit_the_whole_file(write):
    lines = ["plain words"] * 30_000 + ["Die Gebühr beträgt 5 €"]
    with pytest.warns(UserWarning, match="not UTF-8"):
        assert read_lines(write("doc.txt", "\n".join(lines).encode("cp1252"))) == lines


@pytest.mark.parametrize(
    "text", ["1+1 +AGE- più", '<meta charset="koi8-r"> più', "~{a~} \x1b$B\x01 b"]
)
def test_valid_utf_8_is_never_guessed_at(write, text):
    assert read_lines(write("doc.txt", text)) == [text]


@pytest.mark.parametrize(
    ("source", "target", "name"),
    [
        ("news-src.en.txt", "news-ref.it.txt", "news"),
        ("test2019-enit-src.en", "test2019-enit-ref.it", "test2019-enit"),
        ("test.en-it.src.en", "test.en-it.ref.A.it", "test.en-it"),
        ("news.src", "news.ref", "news"),
        ("src-train.txt", "tgt-train.txt", "train"),
        ("news_source.en", "news_target.it", "news"),
    ],
)
def test_parallel_files_named_for_their_roles(write, tmp_path, source, target, name):
    write(source, ENGLISH)
    write(target, ITALIAN)
    assert read_domains(tmp_path) == {name: PAIRS}


def test_each_reference_of_a_source_is_a_domain(write, tmp_path):
    for name, content in {
        "n.src.en": ENGLISH,
        "n.ref.A.it": ITALIAN,
        "n.ref.B.it": ITALIAN,
    }.items():
        write(name, content)
    assert read_domains(tmp_path) == {"n.ref.A": PAIRS, "n.ref.B": PAIRS}


def test_files_that_pair_by_name_need_no_roles(write, tmp_path):
    for role in ("src", "ref"):
        write(f"n-{role}.en", ENGLISH)
        write(f"n-{role}.it", ITALIAN)
    assert read_domains(tmp_path, source_lang="en") == {"n-ref": PAIRS, "n-src": PAIRS}


def test_plain_words_in_names_are_no_roles(write, tmp_path):
    write("java_source.txt", "code")
    write("java_reference.txt", "books")
    assert read_domains(tmp_path) == {"java_reference": ["books"], "java_source": ["code"]}
