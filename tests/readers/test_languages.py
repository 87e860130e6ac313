import pytest

from tests.readers.documents import PAIRS, po, tmx, tmx_of, tu, xliff1, xliff1_of
from textflock import read_domains

SWAPPED = [pair[::-1] for pair in PAIRS]


def test_an_exact_tag_wins_and_a_bare_one_takes_a_regional(write):
    path = write(
        "m.tmx",
        tmx_of(
            tu(("en-US", "a"), ("fr-CA", "regional"), ("FR", "exact")),
            tu(("en_GB", "b"), ("fr-FR", "only")),
        ),
    )
    expected = {"m": [("a", "exact"), ("b", "only")]}
    for given in ({}, {"source_lang": "en", "target_lang": "fr"}):
        with pytest.warns(UserWarning, match="mixes varieties.*fr-ca, fr-fr"):
            assert read_domains(path, **given) == expected
    with pytest.warns(UserWarning, match="skipped 1 unit "):
        assert read_domains(path, target_lang="fr_ca") == {"m": [("a", "regional")]}


def test_two_regionals_in_one_unit_are_ambiguous(write):
    path = write("m.tmx", tmx_of(tu(("en", "bus"), ("pt-BR", "ônibus"), ("pt-PT", "autocarro"))))
    with (
        pytest.warns(UserWarning, match="mixes varieties"),
        pytest.raises(ValueError, match=r"pt-br, pt-pt: choose with --target-lang"),
    ):
        read_domains(path, target_lang="pt")


@pytest.mark.parametrize("tags", [("en-US", "en-GB"), ("en", "en-GB"), ("en-GB", "en")])
def test_two_varieties_of_one_language(write, tags):
    path = write("m.tmx", tmx(PAIRS, *tags))
    source, target = {"source_lang": tags[0]}, {"target_lang": tags[1]}
    for given in ({}, source, target, source | target):
        assert read_domains(path, **given) == {"m": PAIRS}


def test_spellings_of_a_language_agree_across_formats(write, tmp_path):
    write("a.tmx", tmx(PAIRS, "EN-US", "it_IT"))
    write("b.xlf", xliff1())
    write("c.po", po())
    write("d.tmx", tmx(PAIRS, "eng", "ita"))
    assert read_domains(tmp_path) == dict.fromkeys("abcd", PAIRS)
    assert read_domains(tmp_path, source_lang="it") == dict.fromkeys("abcd", SWAPPED)
    both = {"source_lang": "it-IT", "target_lang": "en-US"}
    assert read_domains(tmp_path, **both) == dict.fromkeys("abcd", SWAPPED)


def test_memories_in_opposite_directions_need_an_option(write, tmp_path):
    write("a.tmx", tmx())
    write("b.tmx", tmx(SWAPPED, "it", "en"))
    with pytest.raises(ValueError, match=r"cannot tell the source language.*--source-lang"):
        read_domains(tmp_path)
    assert read_domains(tmp_path, source_lang="en") == {"a": PAIRS, "b": PAIRS}


def test_position_never_gives_the_direction(write):
    for path in (
        write("m.tmx", tmx().replace('srclang="en"', 'srclang="*all*"')),
        write("m.csv", "en,it\n" + "".join(f"{a.replace(',', '')},{b}\n" for a, b in PAIRS[2:])),
    ):
        with pytest.raises(ValueError, match="cannot tell the source language"):
            read_domains(path)
        assert read_domains(path, source_lang="it")["m"][-1] == SWAPPED[-1]


def test_files_in_other_languages(write, tmp_path):
    write("a.tmx", tmx())
    write("b.tmx", tmx(PAIRS, "en", "de"))
    with pytest.raises(ValueError, match=r"cannot tell the target language.*de \(.*b\.tmx"):
        read_domains(tmp_path)
    with pytest.warns(UserWarning, match=r"without both en and it.*b\.tmx"):
        assert read_domains(tmp_path, target_lang="it") == {"a": PAIRS}
    with pytest.raises(ValueError, match="no file has both en and fr: found de, en, it"):
        read_domains(tmp_path, source_lang="en", target_lang="fr")


def test_a_catalogue_is_not_taken_for_another_source_language(write, tmp_path):
    write("a.tmx", tmx(PAIRS, "de", "it"))
    path = write("b.po", po())
    with pytest.raises(ValueError, match="cannot tell the source language"):
        read_domains(tmp_path)
    assert read_domains(path, source_lang="de") == {"b": PAIRS}


def test_a_catalogue_into_english_keeps_its_direction(write):
    path = write("m.po", po().replace(b"Language: it", b"Language: en_GB"))
    for given in ({}, {"source_lang": "en"}, {"target_lang": "en-GB"}):
        assert read_domains(path, **given) == {"m": PAIRS}


def test_the_target_alone_picks_from_a_folder_of_catalogues(write, tmp_path):
    write("it.po", po())
    write("de.po", po().replace(b"Language: it", b"Language: de"))
    with pytest.raises(ValueError, match="cannot tell the target language"):
        read_domains(tmp_path)
    with pytest.warns(UserWarning, match=r"skipped the units .*de\.po"):
        assert read_domains(tmp_path, target_lang="it") == {"it": PAIRS}


@pytest.mark.parametrize(
    "tags", [("tl", "fil"), ("mo", "ro"), ("sr-Latn-CS", "sr-Latn-RS"), ("sh", "sr-Latn")]
)
def test_a_withdrawn_code_and_its_successor_keep_their_own_texts(tags, write):
    variants = "".join(f'<tuv xml:lang="{tag}"><seg>{tag}</seg></tuv>' for tag in ("en", *tags))
    path = write("a.tmx", f"<tmx><body><tu>{variants}</tu></body></tmx>")
    for tag in tags:
        assert read_domains(path, source_lang="en", target_lang=tag) == {"a": [("en", tag)]}


@pytest.mark.parametrize("spellings", [("HE", "he_IL", "heb"), ("it-Latn", "it", "ita")])
def test_a_long_spelling_is_the_same_language(spellings, write, tmp_path):
    for name, tag in zip("abc", spellings, strict=True):
        write(f"{name}.tmx", tmx(PAIRS, "en", tag))
    for given in (None, *spellings):
        assert read_domains(tmp_path, target_lang=given) == dict.fromkeys("abc", PAIRS)


EN_IT = {"source_lang": "en", "target_lang": "it"}
UNIT = "<trans-unit><source>a</source><target>b</target></trans-unit>"
ENTRY = 'msgid "a"\nmsgstr "b"\n'


def catalogue_with(field):
    return f'msgid ""\nmsgstr "{field}\\n"\n{ENTRY}'


OTHER_LANGUAGE = {
    "ui.en.xlf": xliff1_of(UNIT, 'source-language="en" target-language="en"'),
    "target-only.xlf": xliff1_of(UNIT, 'target-language="de"'),
    "own-tag.xlf": xliff1_of(UNIT.replace("<target", '<target xml:lang="de"')),
    "named.xlf": xliff1_of(UNIT, 'source-language="English" target-language="German"'),
    "lower.po": catalogue_with("language: de_DE.UTF-8"),
    "same.po": catalogue_with("X-Source-Language: en\\nLanguage: en"),
    "same.csv": "source,target,source_lang,target_lang\na,b,en,en\n",
    "column.csv": "source,target,targetLocale\na,b,de\n",
    "header.csv": "Source,Target (de)\na,b\n",
}


@pytest.mark.parametrize("name", OTHER_LANGUAGE)
def test_a_file_that_states_another_language_is_skipped(write, tmp_path, name):
    write("ui.it.xlf", xliff1())
    write(name, OTHER_LANGUAGE[name])
    with pytest.warns(UserWarning, match=name):
        assert read_domains(tmp_path, **EN_IT) == {"ui.it": PAIRS}


def test_a_file_in_one_language_is_read_if_that_is_asked_for(write):
    path = write("ui.xlf", OTHER_LANGUAGE["ui.en.xlf"])
    for given in ({}, {"source_lang": "en"}, {"source_lang": "en", "target_lang": "en"}):
        assert read_domains(path, **given) == {"ui": [("a", "b")]}


def test_a_files_name_decides_no_language(write):
    assert read_domains(write("hr.po", ENTRY), **EN_IT) == {"hr": [("a", "b")]}


@pytest.mark.parametrize(
    "spellings",
    [
        ("iw", "he"),
        ("iw-IL", "he_IL"),
        ("in", "id"),
        ("ji", "yi"),
        ("mo", "ro"),
        ("tl", "fil"),
        ("sh", "sr-Latn"),
        ("sr@latin", "sr-Latn"),
        ("no-bok", "nb"),
        ("de-DD", "de-DE"),
        ("ger", "German"),
    ],
)
def test_an_old_spelling_is_the_same_language(spellings, write, tmp_path):
    old, new = spellings
    write("a.tmx", tmx(PAIRS, "en", old))
    write("b.po", po().replace(b"Language: it", f"Language: {new}".encode()))
    write(
        "c.tmx",
        tmx_of(*(tu(("en", a), (t, b)) for (a, b), t in zip(PAIRS, (old, new, old), strict=True))),
    )
    for given in ({}, *({"source_lang": "en", "target_lang": tag} for tag in spellings)):
        assert read_domains(tmp_path, **given) == dict.fromkeys("abc", PAIRS)


def test_a_script_and_the_region_that_implies_it_agree(write):
    path = write("m.tmx", tmx_of(tu(("en", "a"), ("zh-CN", "简"), ("zh-TW", "繁"))))
    assert read_domains(path, target_lang="zh-Hant") == {"m": [("a", "繁")]}


def test_a_memory_from_one_spelling_to_the_other(write):
    path = write("m.tmx", tmx(PAIRS, "mo", "ro"))
    for given in ({}, {"source_lang": "mo"}, {"source_lang": "mo", "target_lang": "ro"}):
        assert read_domains(path, **given) == {"m": PAIRS}
