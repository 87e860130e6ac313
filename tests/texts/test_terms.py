"""What counts as one term, and what counts as none."""

import random
import string
import unicodedata
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textflock import (
    ContextAnalyser,
    TextClusters,
    TextVectorizer,
    cluster_domains,
    cluster_texts,
    group_domains,
    metrics,
    split_domains,
    tokenize,
)
from textflock._core.checks.unicode import normalize
from textflock._core.tokens.codes import without_codes
from textflock._domains.keywords import Keywords


def terms_of(texts, language="none"):
    vectorizer = TextVectorizer("tfidf", language=language)
    rows, names = vectorizer.fit_transform(texts).toarray(), vectorizer.get_feature_names_out()
    return [set(names[row > 0]) for row in rows]


ONE_WORD = [
    ("tr", "İADE", "iade", "İade"),
    ("tr", "KIRIK", "kırık", "Kırık"),
    ("tr", "INTERNET", "İNTERNET", "internet"),
    ("de", "STRASSE", "Straße", "STRAẞE"),
    ("de", "Liefer\u00adung", "Lieferung"),
    ("el", "ΟΔΟΣ", "οδός", "Οδός"),
    ("el", "ΠΡΟΪΟΝ", "προϊόν"),
    ("ru", "ёлка", "ЕЛКА", "ё\u0301лка"),
    ("uk", "мʼяч", "м’яч", "м'яч"),
    ("ar", "كِتَاب", "كتاب", "كتـــاب", "ﻛﺘﺎﺏ"),
    ("ar", "إسلام", "اسلام"),
    ("ar", "الخدمة", "الخدمه"),
    ("none", "ทำ", "ท\u0e4d\u0e32"),
    ("fa", "می\u200cخواهم", "میخواهم", "ميخواهم"),
    ("fa", "۱۲۳", "١٢٣", "123"),
    ("he", "שָׁלוֹם", "שלום"),
    ("hi", "क्\u200dषमा", "क्षमा"),
    ("hi", "ज़मीन", "जमीन"),
    ("ro", "ședință", "şedinţă"),
    ("fr", "cœur", "COEUR"),
    ("ja", "ﾊﾟｿｺﾝ", "パソコン"),
    ("ko", "택배", unicodedata.normalize("NFD", "택배")),
    ("en", "ﬁle", "ＦＩＬＥ", "𝐟𝐢𝐥𝐞", "\u200efile", "fi\u200ble", "file™", "_file_", "f&#105;le"),
]


@pytest.mark.parametrize("forms", ONE_WORD, ids=lambda forms: forms[1])
def test_the_forms_of_a_word_give_one_term(forms):
    for language in (forms[0], "none", None):
        first, *others = terms_of(forms[1:], language)
        assert first
        assert others == [first] * len(others)


@pytest.mark.parametrize(
    "words",
    [
        "año ano",
        "má mà ma",
        "schon schön",
        "мой мои",
        "ѓавол гавол",
        "कम काम",
        "ハン パン",
        "ข้าว ขาว",
    ],
)
def test_marks_that_tell_words_apart_stay(words):
    assert len(set(map(frozenset, terms_of(words.split())))) == len(words.split())


def test_turkish_is_stemmed_in_either_case():
    assert terms_of(["KİTAPLARI", "kitapları", "kitap"], "turkish") == [{"kitap"}] * 3


@pytest.mark.parametrize("noun", ["خدمة", "سيارة", "مستشفى", "إمام"])
def test_an_arabic_noun_keeps_its_term_with_the_article(noun):
    bare, definite = terms_of([noun, "ال" + noun], "arabic")
    assert bare == definite != set()


def test_key_words_are_spelled_as_people_type():
    assert terms_of(["ㅋㅋㅋ ｆｕｎ"]) == [{"ㅋㅋㅋ", "fun"}]


def test_turkish_and_korean_texts_gather_by_their_words():
    turkish = ["İADE İSTİYORUM", "iade formu", "KIRIK KAPI", "kırık kutu"]
    korean = ["택배가 늦어요", "택배를 잃어버렸어요", "택배는 언제 오나요"]
    korean += ["비밀번호를 잊었습니다", "비밀번호가 틀립니다", "비밀번호 변경"]
    for texts, names in [(turkish, {"iade", "kırık"}), (korean, {"택배", "비밀번호"})]:
        result = cluster_texts(texts, 2, random_state=0)
        assert metrics.accuracy(sorted([0, 1] * (len(texts) // 2)), result.labels) == 1
        assert {words[0] for words in result.keywords} == names


@pytest.mark.parametrize(
    "texts", [["배송조회", "조회를"], ["돈이", "돈을"], ["iPhone을", "iphone"]]
)
def test_korean_words_share_their_parts(texts):
    assert set.intersection(*terms_of(texts))


def test_the_analyser_folds_forms_too():
    analyser = ContextAnalyser({"a": ["kırık kutu"], "b": ["택배가 늦어요"], "c": ["iade formu"]})
    found = [list(analyser.distribution(text)) for text in ("KIRIK", "택배를", "İADE")]
    assert found == [["a"], ["b"], ["c"]]


def test_the_default_tokens_stay_as_language_models_have_them():
    assert tokenize("KIRIK ﬁ %s a@b") == ["kirik", "ﬁ", "%", "s", "a", "@", "b"]


CODES = [
    *("https://t.co/a1Xq", "HTTP://EXAMPLE.COM/a?b=c&d=%20#e", "www.example.de", "bit.ly/3xYz"),
    *(
        "example.com",
        "ftp://host/Привет",
        "name.b+c@mail.example.org",
        "mailto:a@b.it",
        "@shop_help",
    ),
    *("192.168.0.1", "<br/>", '<a href="x y" hidden>', "</span>", "<!-- a note -->", "<USER>"),
    *(
        "<style>p {color: red}</style>",
        "[url=x]",
        "[/b]",
        "&nbsp;",
        "&amp;quot;",
        "%s",
        "%1$s",
        "%u%u",
    ),
    *("%(name)s", "%-5.2lf", "%@", "%1", "%NAME%", "{0}", "{name}", "{{ user.name }}", "${total}"),
    *("{0:.2f}", "{% if x %}", "{ $count }", "$(HOME)", "$name$"),
    *("josé.garcía@empresa.es", "@josé_luis", "иван@почта.рф", "Example.com/a", "<td nowrap>"),
    "\x1b[1;32m",
]


@pytest.mark.parametrize("code", CODES)
def test_a_code_gives_no_term(code):
    assert terms_of([f"{code} one {code} two {code}"]) == [{"one", "two"}]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "50% off",
            "50%off",
            "a < b and c > d",
            "x<y or z>w",
            "R&D; AT&T",
            "$5 for $AAPL",
            "tod@s",
        ),
        *(
            "asp.net and node.js/express",
            "Amazon.com sells",
            "late.Come back",
            "3.14",
            "{two words}",
        ),
    ],
)
def test_words_that_resemble_codes_stay(text):
    assert without_codes([text], " ") == [text]


def test_a_code_ends_with_its_text_and_before_an_unspaced_script():
    texts = ["a <b", 'c="d"> e\0f', "看http://t.cn/a1这个"]
    assert without_codes(texts, "") == ["a <b", 'c="d"> e f', "看这个"]


def test_a_code_leaves_the_full_stop_after_it():
    texts = ["Ask ann@example.org. Thanks", "Ask @ann.", "%NAME.% $a.$"]
    assert without_codes(texts, "_") == ["Ask _. Thanks", "Ask _.", texts[2]]


TOPICS = ["invoice payment refund charge card bank", "engine brake wheel tyre clutch motor"]
TAILS = [" https://t.co/{}", " {}@example.com", ' <a href="/p/{}" class="btn">%(name)s</a>']


def sentence(rng, topic, tail):
    words = rng.choices([*TOPICS[topic].split(), "the", "my", "please", "new"], k=5)
    words += rng.choices(TOPICS[topic].split())
    return " ".join(words) + tail.format("".join(rng.choices(string.ascii_letters, k=6)))


@pytest.mark.parametrize("tail", TAILS)
def test_codes_decide_no_cluster_of_texts_and_name_none(tail):
    rng = random.Random(0)
    texts = [sentence(rng, n % 2, tail * (n // 2 % 2)) for n in range(200)]
    result = cluster_texts(texts, 2, random_state=0)
    assert metrics.accuracy([0, 1] * 100, result.labels) == 1
    said = " ".join([*result.names, *result.keywords[0], *result.keywords[1]]).replace(",", "")
    assert set(said.split()) <= {*" ".join(TOPICS).split(), "the", "my", "please", "new"}


@pytest.mark.parametrize("tail", TAILS)
def test_codes_decide_no_cluster_of_domains_and_name_none(tail):
    rng = random.Random(0)
    domains = {
        f"{d}": [sentence(rng, d % 2, tail * (d // 2 % 2)) for _ in range(60)] for d in range(8)
    }
    for distance in ("continuation", "information", "tfidf", "context", None):
        with pytest.warns(UserWarning, match="links, markup and placeholders are .*% of the"):
            labels = (
                cluster_domains(domains, distance).cut(2) if distance else group_domains(domains, 2)
            )
        assert labels.tolist() == [0, 1] * 4
    with pytest.warns(UserWarning, match="perplexity and delta count them"):
        cluster_domains(domains, "delta")
    assert set(Keywords(domains, None, None).of([2])) <= {
        *TOPICS[0].split(),
        "please",
        "new",
    }
    mixed = {"one": domains["0"] + domains["2"]}
    assert split_domains(mixed) == mixed


def test_a_domain_of_codes_alone_and_a_tokenizer_of_ones_own_keep_them():
    domains = {"a": ["%s %d"] * 9, "b": ["<b>cat</b> %s"] * 9, "c": ["cat"] * 9}
    with pytest.warns(UserWarning, match="links, markup"):
        assert cluster_domains(domains, "tfidf").distances[1].round(2).tolist() == [1.41, 0, 0]
    with warnings.catch_warnings(action="error"):
        assert cluster_domains(domains, "tfidf", tokenizer=tokenize).distances[1, 2] > 1


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        (None, ["card is working", "card is not working"]),
        (None, ["I can pay", "I can't pay"]),
        ("de", ["Die Karte funktioniert", "Die Karte funktioniert nicht"]),
        ("fr", ["La carte marche", "La carte ne marche pas"]),
        ("ru", ["карта работает", "карта не работает"]),
        ("zh", ["卡能用", "卡不能用"]),
    ],
)
def test_a_negation_makes_another_text(language, texts):
    assert len(set(map(frozenset, terms_of(texts, language)))) == 2
    result = cluster_texts(texts * 3, 2, language=language)
    assert result.labels.tolist() in ([0, 1] * 3, [1, 0] * 3)


@pytest.mark.parametrize(
    "texts", [["turn it on", "turn it off"], ["😀", "😡"], ["👍🏽 ok", "👎 ok"]]
)
def test_stop_words_and_emoji_count_if_nothing_else_does(texts, tmp_path):
    result = cluster_texts(texts, 2, representation="tfidf")
    assert sorted(result.labels) == [0, 1]
    result.save(tmp_path / "m")
    assert TextClusters.load(tmp_path / "m").predict(texts).tolist() == result.labels.tolist()


def test_texts_of_emoji_alone_are_clustered():
    texts = ["😀😀🎉", "🎉😀", "🎉❤️😀", "😡👎", "👎👎😡", "😡💢"]
    assert metrics.accuracy([0, 0, 0, 1, 1, 1], cluster_texts(texts, 2, random_state=0).labels) == 1


@pytest.mark.parametrize("representation", ["latent", "tfidf"])
@pytest.mark.parametrize(
    "templates", [["order {} has shipped"], ["order {} shipped", "user u{} left"]]
)
def test_texts_that_nothing_tells_apart_are_warned_of(templates, representation):
    texts = [
        template.format(10_001 + 2 * n + i)
        for n in range(200)
        for i, template in enumerate(templates)
    ]
    with pytest.warns(UserWarning, match=f"nothing tells .* apart.* only {len(templates)} "):
        assert cluster_texts(texts, 5, representation=representation).n_clusters == 5


MARKS = st.lists(st.sampled_from("\u0301\u0316\u0323\u0345\u0f73\u0344\uff9e\u093e"), max_size=150)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.tuples(st.sampled_from("aệᾂｶ "), MARKS), max_size=4))
def test_long_runs_of_marks_are_normalised_as_the_standard_library_does(runs):
    text = "x" * 200 + "".join(base + "".join(marks) for base, marks in runs)
    for form in ("NFC", "NFD", "NFKC"):
        assert normalize(form, text) == unicodedata.normalize(form, text)


def test_codes_count_as_a_last_resort():
    with pytest.warns(UserWarning, match="links, markup and placeholders count too"):
        assert sorted(cluster_texts(["see <img>", "see <table>"], 2).labels) == [0, 1]
