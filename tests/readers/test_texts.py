import click
import pytest
from click.testing import CliRunner

from tests.readers.documents import delimited, jsonl, xlsx
from textflock import read_domains
from textflock._cli.reading import domain_reading, text_reading
from textflock._readers.texts import TextTable, read_texts

TEXTS = ["The match ended in a draw, sadly", 'A "great" goal', "Shares fell  again today"]
LABELS = ["sport", "sport", "money"]


def rows(*header):
    return [header, *zip([7, 8, 9], TEXTS, LABELS, strict=True)]


@pytest.mark.parametrize(
    ("name", "writer"), [("t.csv", delimited), ("t.jsonl", jsonl), ("t.xlsx", xlsx)]
)
@pytest.mark.parametrize("header", [("id", "text", "label"), ("No.", "Headline", "Category")])
def test_columns_are_inferred_and_pass_through(write, name, writer, header):
    expected = TextTable(TEXTS, LABELS, {header[0]: ["7", "8", "9"], header[2]: LABELS})
    assert read_texts(write(name, writer(rows(*header)))) == expected


def test_unusual_names(write):
    path = write("t.csv", delimited(rows("nr", "Frage", "Thema")))
    with pytest.warns(UserWarning, match="took the"):
        assert read_texts(path).texts == TEXTS
    assert read_texts(path, text_column="frage", label_column="THEMA").labels == LABELS
    with pytest.raises(ValueError, match=r"--label-column"):
        read_texts(path, text_column="Frage", need_labels=True)
    with pytest.raises(ValueError, match=r"no column 'Antwort'.*'nr', 'Frage', 'Thema'"):
        read_texts(path, text_column="Antwort")


def test_two_columns_of_prose_are_ambiguous(write):
    with pytest.raises(ValueError, match="--text-column"):
        read_texts(write("t.csv", "title,answer\nWhy,It is so because of this\n"))


def test_a_value_is_not_taken_for_the_header(write):
    path = write(
        "t.csv", "kind,Wortlaut\nbug,It broke at once\ncomment,Fine\nidea,Add a big button\n"
    )
    with pytest.warns(UserWarning, match="took the"):
        assert read_texts(path).texts == ["It broke at once", "Fine", "Add a big button"]


def test_a_table_without_a_header_loses_no_row(write):
    path = write("t.tsv", delimited(zip(LABELS, TEXTS, strict=True), delimiter="\t"))
    with pytest.raises(ValueError, match="--no-header"):
        read_texts(path)
    table = read_texts(path, header=False, text_column=2, label_column=1)
    assert (table.texts, table.labels) == (TEXTS, LABELS)


def test_one_column_keeps_its_commas(write):
    assert read_texts(write("t.csv", "text\n" + "\n".join(TEXTS))).texts == TEXTS
    assert read_texts(write("t.csv", delimited(zip(["text", *TEXTS])))).texts == TEXTS


def test_an_empty_text_keeps_its_row_and_a_missing_label_is_named(write):
    path = write("t.csv", 'text,label\n,a\n"two\r\nlines",b\nNA,\n')
    with pytest.raises(ValueError, match="line 5: this row has nothing in the column 'label'"):
        read_texts(path, need_labels=True)
    with pytest.warns(UserWarning, match="labels are missing"):
        assert read_texts(path) == TextTable(
            ["", "two\nlines", "NA"], None, {"label": ["a", "b", ""]}
        )


def test_lines(write):
    assert read_texts(write("t.txt", "\n".join(TEXTS) + "\n\n")) == TextTable(TEXTS, None, {})
    path = write("t.txt", "a\n \nb\n")
    with pytest.warns(UserWarning, match="a blank line"):
        assert read_texts(path) == TextTable(["a", "b"], None, {"line": ["1", "3"]})
    with pytest.raises(ValueError, match="no labels"):
        read_texts(write("t.txt", "a"), need_labels=True)


def test_a_folder_for_each_class(write, tmp_path):
    paths = [write("money/1.txt", "Shares\nfell\n"), write("sport/1", "Goal")]
    for given in tmp_path, [path.parent for path in paths]:
        table = read_texts(given, need_labels=True)
        assert (table.texts, table.labels) == (["Shares\nfell", "Goal"], ["money", "sport"])
        assert table.columns["file"] == [str(path) for path in paths]


def test_several_tables_join_their_columns(write):
    table = read_texts([write("a.csv", "text,x\na,1\n"), write("b.jsonl", '{"text": "b", "y": 2}')])
    assert (table.texts, table.columns["x"], table.columns["y"]) == (
        ["a", "b"],
        ["1", ""],
        ["", "2"],
    )


def test_half_an_emoji_can_be_written_out_again(write):
    assert read_texts(write("t.jsonl", r'{"text": "cut \ud83d"}')).texts == ["cut \ufffd"]


def test_the_commands_options_are_the_readers_arguments(write):
    path = write("t.csv", "domain;a\nx;one\ny;two\n")

    def run(options, reader, *arguments):
        command = click.command()(options(lambda **reading: print(reader(path, **reading))))
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output

    only = str(write("only.txt", "\ufeffy\r\n\r\n"))
    assert (
        run(domain_reading, read_domains, "--only", only, "--target-column=a") == "{'y': ['two']}\n"
    )
    assert "['one', 'two']" in run(text_reading, read_texts, "--text-column=a", "--delimiter=;")


def test_numbers_are_never_taken_for_the_texts(write):
    with pytest.raises(ValueError, match="--text-column"):
        read_texts(write("t.csv", "id,label\n1,a\n2,b\n"))
    with pytest.raises(ValueError, match="found no texts"):
        read_texts(write("t.csv", "text,label\n,a\n,b\n"))


def test_folders_without_texts_are_named_plainly_and_briefly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abcdefghij":
        (tmp_path / name).mkdir()
    with pytest.raises(ValueError, match=r"no texts in a, b, c, d, e, f, g, h and 2 more$"):
        read_texts(tuple("abcdefghij"))


def test_a_text_file_is_a_table_only_if_it_has_a_header(write):
    path = write("t.txt", "id,text\n1,a\n2,b\n")
    assert read_texts(path).texts == ["a", "b"]
    assert read_texts(path, header=False).texts == ["id,text", "1,a", "2,b"]
    lines = ["Title, text", "No comma here"]
    assert read_texts(write("t.txt", "\n".join(lines))).texts == lines


def test_a_folder_of_documents(write, tmp_path):
    write("1.txt", "a\nb")
    with pytest.warns(UserWarning, match="each file in a folder is one text"):
        assert read_texts(tmp_path).texts == ["a\nb"]
    write("sport/1.txt", "c")
    with pytest.warns(UserWarning, match="beside the folders"):
        assert read_texts(tmp_path).labels == ["sport"]
