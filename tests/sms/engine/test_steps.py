"""Each step before the classifier, as `explain` shows it."""

import pytest


@pytest.mark.parametrize(
    ("written", "cleaned"),
    [
        ("F.R.E.E p-r-i-z-e", "free prize"),
        ("W I N N E R  t o d a y", "winner today"),
        ("Сlаim уоur рrizе", "claim your prize"),
        ("cl\u200bai\u00adm\ufeff no\U000e0041w", "claim now"),
        ("𝐅𝐫𝐞𝐞 ｃａｓｈ ⓝⓞⓦ ᴡɪɴ café", "free cash now win cafe"),
        ("fr33 pr1z3, c4ll n0w! c1ick ca$h", "free prize, call now! click cash"),
        ("  two\n\tspaces ", "two spaces"),
    ],
)
def test_cleaning_undoes_disguises(starter, written, cleaned):
    assert starter.explain(written)["cleaned"] == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "u r a star, b4 5pm it costs 1.5 or 50p",
        "code 104537 for jo@mail.example",
        "привет, как твои дела",
        "καλημέρα φίλε",
        "مرحبا كيف حالك",
        "नमस्ते दोस्त",
        "今天天气很好",
    ],
)
def test_cleaning_leaves_honest_text_alone(starter, text):
    assert starter.explain(text)["cleaned"] == text


def test_slang_and_emoticons_become_words_and_words_become_roots(starter):
    found = starter.explain("u won prizes b4 :-D can't")
    assert found["tokens"][:4] == ["u", "won", "prizes", "b4"]
    assert found["normalised"][:5] == ["you", "win", "prize", "before", "laugh"]
    assert found["normalised"][-1] in ("not", "cannot")


def test_ideographs_and_emoji_are_tokens_of_their_own(starter):
    assert starter.explain("中奖了🎉🎉ok")["tokens"] == ["中", "奖", "了", "🎉", "🎉", "ok"]


def test_the_rest_of_the_message_picks_the_sense(starter):
    river = starter.explain("we sat on the bank of the river")
    money = starter.explain("the bank will lend you cash")
    assert river["senses"]["bank"].startswith("geological_formation")
    assert money["senses"]["bank"].startswith("institution")
    assert {river["senses"]["bank"], money["senses"]["bank"]} < set(river["concepts"]["bank"])


@pytest.mark.parametrize(
    ("text", "has_link"),
    [
        ("see https://pay-toll.example/x", True),
        ("go to bit.ly/3xYz", True),
        ("win at lucky7.top now", True),
        ("ok.see you at 5.30", False),
    ],
)
def test_links_are_found_with_or_without_a_scheme(starter, text, has_link):
    assert (starter.explain(text)["families"]["links"] != 0) == has_link
