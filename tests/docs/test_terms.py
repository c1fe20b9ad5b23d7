import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.docs.engine.corpus import Corpus
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.words import split_words


def words_of(*texts):
    words = split_words([text.encode() if isinstance(text, str) else text for text in texts])
    rows = words.occurrences
    return [
        [words.spellings[n] for n in rows.indices[start:end]]
        for start, end in zip(rows.indptr, rows.indptr[1:], strict=False)
    ]


@given(st.lists(st.text("abÉßж𐐷7 .,—\n", max_size=20), max_size=5))
def test_words_are_runs_of_letters_and_digits(texts):
    assert words_of(*texts) == [re.findall(r"\w+", text) for text in texts]


@given(st.binary(max_size=30))
def test_bytes_that_are_not_utf8_never_reach_into_the_next_text(junk):
    assert words_of(junk, "next", junk)[1] == ["next"]


def test_marks_stay_in_words_and_unspaced_scripts_give_pairs():
    assert words_of("हिन्दी भाषा", "東京駅 雨 5G網") == [
        ["हिन्दी", "भाषा"],
        ["東京", "京駅", "雨", "5G", "網"],
    ]


def test_a_text_of_nothing_but_new_words_outgrows_the_first_table():
    letters = list("abcdefghijklmnopqrstuvwxyz")
    assert words_of(" ".join(letters)) == [letters]


@pytest.mark.parametrize(
    ("code", "text", "forms"),
    [
        (
            "en",
            "The children were running to the river, and they saw a boat.",
            "running runs",
        ),
        (
            "id",
            "Mereka sedang membangun jembatan yang baru di desa itu dan akan selesai.",
            "membangun pembangunan",
        ),
        (
            "de",
            "Die Kinder sind mit dem Hund in den Garten gegangen, weil es warm ist.",
            "Häuser Haus",
        ),
        (
            "fr",
            "Les enfants sont allés dans le jardin avec leur chien, mais il pleut.",
            "chanter chantaient",
        ),
        (
            "es",
            "Los niños fueron al parque con su perro, pero estaba muy lejos de la casa.",
            "cantar cantaban",
        ),
        (
            "pt",
            "As crianças foram ao parque com o seu cão, mas não estava muito perto.",
            "cantar cantavam",
        ),
        (
            "ru",
            "Дети пошли в парк, но там уже не было ни одного человека, и они ушли.",
            "книга книгами",
        ),
        (
            "tr",
            "Çocuklar bu sabah parka gitti ve orada çok oynadı, ama hava soğuktu.",
            "kitap kitaplar",
        ),
    ],
)
def test_the_language_is_found_and_its_forms_share_a_stem(code, text, forms):
    language = Corpus.of([text.encode()]).language
    assert language.code == code
    first, second = language.terms(forms.split())
    assert first == second != ""


def test_nazief_adriani_restores_the_sounds_that_prefixes_swallow():
    words = ["menulis", "memukul", "mengirimkan", "penyapu", "bukunya", "Jakarta"]
    assert Language.named("Indonesian").terms(words) == [
        "tulis",
        "pukul",
        "kirim",
        "sapu",
        "buku",
        "jakarta",
    ]


def test_a_second_language_loses_its_stop_words_too():
    english = "the cat and her dog were at a house with some of their friends, but it is not ours"
    german = "der Hund und die Katze sind nicht mit dem Kind, aber es ist auch ein Haus für uns"
    assert {"der", "und", "the", "and"}.isdisjoint(
        Corpus.of([english.encode(), german.encode()]).terms
    )


def test_the_lower_cutoff_drops_the_rarest_terms_in_step_with_failed_stems():
    # Four roots and two failures: floor(2 / 6 * 4) = 1 term goes.
    corpus = Corpus.of([b"buku buku meja meja kursi kursi pintu xqzt xqzt wrrk wrrk"], "id")
    assert {corpus.terms[n] for n in corpus.after_lower_cutoff().indices} == set(corpus.terms) - {
        "pintu"
    }
