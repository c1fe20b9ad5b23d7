import json
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from siftstream.errors import UserError
from siftstream.sms import Model
from siftstream.sms.engine.storage import FORMAT

ANY_TEXT = st.text(st.characters() | st.sampled_from("a1 .-/@:!еж\u200b\ud800\0"), max_size=80)
GENUINE = [
    "Your verification code is 402917. It expires in 10 minutes. Do not share it with anyone.",
    "Card ending 7731: purchase of $18.20 at CORNER DELI on 14 Mar. Available balance $902.11",
    "Your parcel is out for delivery and will arrive today between 14:10 and 15:10.",
    "Reminder: dental check-up on Tue 9 May at 10:40. Reply C to confirm.",
    "running 10 mins late, order me a coffee?",
]
SCAMS = [
    "Your package is on hold. Pay the $1.99 redelivery fee at parcel-redo.top/us within 24h",
    "Final notice: unpaid toll of $6.40. Pay now to avoid suspension https://tollpay-ez.vip/i",
    "We have locked your account. Verify your details at secure-login-check.xyz to restore it",
    "Congratulations! You have won a £1000 prize. To claim call 09061701234 now",
]


def test_the_starter_passes_business_messages_and_stops_scams(starter):
    assert starter.score(GENUINE).max() < starter.threshold < starter.score(SCAMS).min()


def test_padding_with_chat_does_not_excuse_a_scam(starter):
    padded = [f"hey how are you doing {scam} ok see you later at home" for scam in SCAMS]
    assert starter.score(padded).min() > starter.threshold


@given(st.lists(ANY_TEXT, max_size=6))
def test_a_score_is_a_probability_that_ignores_its_neighbours(starter, texts):
    scores = starter.score(texts)
    assert scores.tolist() == [starter.score([text])[0] for text in texts]
    assert ((scores >= 0) & (scores <= 1)).all()


@given(ANY_TEXT)
def test_the_evidence_adds_up_to_the_score(starter, text):
    found = json.loads(json.dumps(starter.explain(text), ensure_ascii=False).encode())
    assert found["score"] == starter.score([text])[0]
    assert sum(item["weight"] for item in found["evidence"]) == pytest.approx(found["log_odds"])


@pytest.mark.parametrize("unit", ["a.", "lol ", "😀", "a-b.com/", "1", "idk!"])
def test_a_very_long_message_leaves_the_next_one_alone(starter, unit):
    scores = starter.score([unit * (2**18 // len(unit)), SCAMS[0]])
    assert 0 <= scores[0] <= 1
    assert scores[1] == starter.score(SCAMS[:1])[0]


def test_threads_share_a_model(starter, corpus):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(starter.score, [corpus[0]] * 20))
    assert all((scores == results[0]).all() for scores in results)


def test_one_text_is_not_taken_for_a_list_of_characters(starter):
    with pytest.raises(TypeError):
        starter.score("hello")


def test_a_column_is_scored_as_a_list_is(starter):
    assert starter.score(np.array(SCAMS)).tolist() == starter.score(SCAMS).tolist()
    with pytest.raises(UserError, match="row 1"):
        starter.score(np.array(["hello", None]))


def test_a_model_shows_its_names(starter):
    assert repr(starter) == f"<Model {starter.name} 'starter', spam from {starter.threshold}>"


def altered(model, **changes):
    """A file with a valid checksum and these fields changed."""
    fields = msgspec.msgpack.decode(zstandard.decompress(FORMAT.unseal(model.to_bytes())))
    fields |= {name: change(fields[name]) for name, change in changes.items()}
    return FORMAT.seal(zstandard.compress(msgspec.msgpack.encode(fields), 1))


def test_an_unaltered_file_gives_the_same_scores(starter):
    assert (Model.from_bytes(altered(starter)).score(SCAMS) == starter.score(SCAMS)).all()


@pytest.mark.parametrize(
    "changes",
    [
        *(
            {name: lambda table: b"\xff\xff\xff\x7f" + table[4:]}
            for name in ("meaning_lengths", "meanings", "concepts", "clues", "nodes", "parents")
        ),
        {"weights": lambda table: table[:-2]},
        {"alphabet": lambda table: table[:400]},
        {"forms": lambda forms: forms + "\nextra"},
        {"context": lambda context: context | {"vocabulary": b"short"}},
        {"context": lambda context: context | {"pushes": context["pushes"][:-8]}},
        {"title": lambda _: "\x1b[2J"},
        {"bias": lambda _: np.nan},
        {"threshold": lambda _: 2.0},
        {"emphasis": lambda _: "high"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_file_that_could_mislead_a_kernel_is_refused(starter, changes):
    with pytest.raises(UserError, match="damaged"):
        Model.from_bytes(altered(starter, **changes))


def test_other_files_are_refused_with_their_cause(starter):
    content = starter.to_bytes()
    for wrong, cause in [
        (content[:-1], "checksum"),
        (b"ham\thello", "not a siftstream sms-model"),
        (content.replace(b"sms-model 2", b"sms-model 9", 1), "upgrade"),
        (FORMAT.seal(b"no frame"), "damaged"),
        (FORMAT.seal(zstandard.compress(bytes(2**26))), "damaged"),
    ]:
        with pytest.raises(UserError, match=cause):
            Model.from_bytes(wrong)
