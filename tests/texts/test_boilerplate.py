import pickle
import random
import zipfile

import numpy as np
import pytest

from tests.texts.planted import classes, planted
from tests.texts.wrapping import DISCLAIMER, STYLES, made_up_name, wrap
from textflock import TextClusters, TextVectorizer, cluster_texts, metrics
from textflock._texts.features.boilerplate.quotes import without_quotes
from textflock._texts.features.boilerplate.tokens import WITHIN, Tokens

TRUTH = classes(600)
MESSAGES = planted(TRUTH)


def own_words(texts):
    return TextVectorizer("tfidf").fit(texts).own_words(texts)


@pytest.mark.parametrize("line_breaks", [True, False])
@pytest.mark.parametrize("style", STYLES)
def test_wrapping_decides_no_topic_and_names_none(style, line_breaks):
    found = cluster_texts(wrap(MESSAGES, style, line_breaks), 12)
    assert metrics.accuracy(TRUTH, found.labels) > 0.97
    assert all("x" in words[0] and words[0][0] in "tf" for words in found.keywords)


def test_kept_boilerplate_does_decide():
    found = cluster_texts(wrap(MESSAGES, "mail"), 12, boilerplate="keep")
    assert metrics.accuracy(TRUTH, found.labels) < 0.85
    assert found.vectorizer.left_out_["texts"] == 0


@pytest.mark.parametrize("style", ["mail", "form", "office"])
def test_real_sentences_come_out_as_they_went_in(tickets, style):
    found = own_words(wrap(tickets.texts, style))
    assert np.mean([a == b for a, b in zip(found, tickets.texts, strict=True)]) > 0.9


def test_clean_texts_stay_whole(tickets):
    assert own_words(tickets.texts) == tickets.texts
    assert own_words(MESSAGES) == MESSAGES


@pytest.mark.parametrize("line_breaks", [True, False])
@pytest.mark.parametrize(
    "message",
    ["Unsubscribe", "Please close my account at once, and erase all the data that you hold on me."],
)
def test_a_message_that_many_send_stays(message, line_breaks):
    texts = MESSAGES + [message] * 90
    random.Random(0).shuffle(texts)
    found = own_words(wrap(texts, "mail", line_breaks))
    assert {own for own, text in zip(found, texts, strict=True) if text == message} == {message}


@pytest.mark.parametrize("greeting", ["", "Hello,\n"])
@pytest.mark.parametrize("n_noise", [1, 5])
def test_subjects_among_random_words_are_no_boilerplate(greeting, n_noise):
    rng = random.Random(0)
    noise = [made_up_name(rng).lower() for _ in range(150)]
    subjects = [
        "The disk is full on the backup server:",
        "Login failed after three wrong passwords:",
        "My parcel has still not been delivered:",
    ]
    texts = [f"{greeting}{x} {' '.join(rng.sample(noise, n_noise))}" for x in subjects * 100]
    assert all(x in own for x, own in zip(subjects * 100, own_words(texts), strict=True))


def test_an_encoder_sees_only_the_messages():
    seen = []

    def encode(texts):
        seen.extend(texts)
        return np.random.default_rng(0).normal(size=(len(texts), 4))

    found = cluster_texts(wrap(MESSAGES, "mail"), 12, embeddings=encode)
    found.predict(wrap(MESSAGES[:50], "mail", seed=1))
    assert seen == MESSAGES + MESSAGES[:50]


def test_embeddings_of_wrapped_texts_bring_a_warning():
    with pytest.warns(UserWarning, match="the embeddings that you gave may hold"):
        cluster_texts(wrap(MESSAGES, "mail"), 12, embeddings=np.eye(12)[TRUTH])


def test_a_saved_model_treats_new_texts_alike(tmp_path):
    found, new = cluster_texts(wrap(MESSAGES, "mail"), 12), planted(classes(100), seed=5)
    found.save(tmp_path / "model")
    for model in (found, TextClusters.load(tmp_path / "model"), pickle.loads(pickle.dumps(found))):
        assert model.vectorizer.own_words(wrap(new, "mail", seed=9)) == new
        assert model.vectorizer.own_words(new) == new
        assert model.vectorizer.left_out_ == found.vectorizer.left_out_
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"7946 " not in content
    assert b"example.com" not in content


def test_the_account_of_what_went():
    texts = wrap(MESSAGES, "mail")
    left_out = TextVectorizer().fit([*texts, "No comment."]).left_out_
    assert (left_out["texts"], left_out["non_answers"]) == (601, 1)
    assert left_out["quotes"] == sum("wrote:" in text for text in texts)
    phrases = dict(left_out["phrases"])
    assert phrases["Sent from my iPhone"] == sum("iPhone" in text for text in texts)
    assert DISCLAIMER.partition(". ")[2] in phrases


@pytest.mark.filterwarnings("ignore:.* texts are empty")
@pytest.mark.parametrize("k", [4, None])
def test_non_answers_leave_the_other_topics_as_they_were(tickets, k):
    blanks = ["No comment", "n/a", "Nothing really.", "No comments, thanks"] * 30
    found = cluster_texts(blanks[:50] + tickets.texts + blanks[50:], k)
    assert (
        found.labels.tolist() == [-1] * 50 + [*cluster_texts(tickets.texts, k).labels] + [-1] * 70
    )


def test_a_rule_of_hashes_is_counted_like_any_line():
    footer = f"{'#' * 60} Confidential notice {'#' * 60}"
    fitted = TextVectorizer().fit([f"{text}\nKind regards,\n{footer}" for text in MESSAGES])
    assert (footer, len(MESSAGES)) in fitted.left_out_["phrases"]


@pytest.mark.parametrize("sign", "-=_*")
def test_a_ruled_line_is_no_message(sign):
    rule = sign * 70
    assert own_words([f"{x}\n{rule}\n{DISCLAIMER}\n{rule}" for x in MESSAGES]) == MESSAGES


def test_channels_that_take_turns():
    texts = planted(classes(4000))
    mixed = [x for pair in zip(texts[::2], wrap(texts[1::2], "form"), strict=True) for x in pair]
    assert own_words(mixed) == texts


def test_short_answers_stay():
    texts = ["No", "Nothing works", "None of my cards work", "No response to my mail", "NASA"]
    assert own_words(texts) == texts


def test_boilerplate_counts_if_nothing_else_differs():
    with pytest.warns(UserWarning, match="so boilerplate counts too"):
        assert len(set(cluster_texts(["No comment", "No answer", "Too dear"], 3).labels)) == 3


@pytest.mark.parametrize(
    "quote",
    [
        "On Tue, 3 Feb 2026 at 09:14, Shop <help@example.com> wrote:\n> Your order has left",
        "On Tue, 3 Feb 2026 at 09:14, Shop <\nhelp@example.com> wrote:\n\nYour order has left",
        "Am 03.02.2026 um 09:14 schrieb Shop:\n> Ihre Bestellung ist unterwegs",
        "Le 3 févr. 2026 à 09:14, Shop a écrit :\n> Votre commande est partie",
        "-----Original Message-----\nYour order has left",
        "From: Shop\nSent: 3 February 2026\nTo: me\nSubject: Order\n\nYour order has left",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\r\n", " "])
def test_quoted_replies_go(quote, gap):
    text = f"On Monday it broke.\n\n{quote}".replace("\n", gap)
    assert without_quotes(["Hi", text])[1].strip() == "On Monday it broke."


@pytest.mark.parametrize(
    "text",
    [
        "On the form my daughter wrote: no peanuts",
        "On 3 May I wrote: where is my refund? Nobody has answered",
        "It broke. On 12/03 your agent wrote: wait a week. It has not come",
        "It broke. On 3 May I wrote: where is my refund?",
        "Subject: my invoice. From: the accounts office",
        "x must be\n>= 3",
        "> all of this\n> was forwarded",
    ],
)
def test_what_only_looks_like_a_quotation_stays(text):
    assert without_quotes([text]) == [text]


@pytest.mark.parametrize(
    "above", ["", "FYI", "---- Forwarded message ----", "CAUTION: This mail came from outside."]
)
def test_a_forwarded_message_counts(above):
    header = f"{above}\nFrom: Shop\nDate: Monday\nSubject: "
    texts = [header * (row % 5 == 0) + text for row, text in enumerate(MESSAGES)]
    assert own_words(texts) == MESSAGES


def test_an_answer_below_the_quotation_stays():
    text = "On 3 Feb 2026, Shop wrote:\n> Which size?\n\nThe large one"
    assert without_quotes([text])[0].strip() == "The large one"


def test_no_cut_may_fall_inside_an_address_or_a_number():
    tokens = Tokens.of(["mail a.b@example.com or 020 7946-0001 now"])
    starts = tokens.starts[tokens.gaps != WITHIN].tolist()
    assert starts == [0, 5, 21, 24, 38]


@pytest.mark.parametrize("odd", ["", " \n ", "\ud800\0", "İİ ß ﬁ\u0301", "😀" * 50, "a" * 5000])
def test_odd_texts_among_wrapped_ones(odd):
    found = own_words([odd, *wrap(MESSAGES[:200], "mail"), odd])
    assert found[1:-1] == MESSAGES[:200]
    assert found[0] in odd


def test_a_wrong_choice_is_named():
    with pytest.raises(ValueError, match="unknown boilerplate False"):
        cluster_texts(MESSAGES, 2, boilerplate=False)
