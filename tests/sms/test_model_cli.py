import json

import pytest
from typer.testing import CliRunner

from siftstream.errors import UserError
from siftstream.sms import model_cli
from siftstream.sms.engine.corpus import CORPUS

SCAM = "Congratulations, you have won a $500 prize! Claim it at win-now.top/x"


def run(*arguments, **options):
    result = CliRunner().invoke(
        model_cli.app, list(map(str, arguments)), catch_exceptions=False, **options
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, **options).splitlines()]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    path = tmp_path_factory.mktemp("sms") / "labelled.tsv"
    chat, offers = ((CORPUS / n).read_text().splitlines(True) for n in ("chat.tsv", "offers.tsv"))
    path.write_text("".join(chat[:41] + offers[1::12][:40]))
    return path


def test_train_then_classify_explain_and_evaluate(labelled, tmp_path):
    model, slang = tmp_path / "model", tmp_path / "slang.tsv"
    slang.write_text('# ours\n"wonga"\t"money"\n')
    (summary,) = rows("train", labelled, "--out", model, "--slang", slang, "--off", "senses")
    assert (summary["ham"], summary["spam"]) == (40, 40)
    assert "senses" in summary["families_off"]

    verdicts = rows("classify", "-", "--model", model, input=f"see you at home\n\n{SCAM}\n")
    assert [(row["id"], row["verdict"]) for row in verdicts] == [(1, "ham"), (3, "spam")]

    (found,) = rows("explain", "wonga", "--model", model)
    assert (found["model"], found["normalised"]) == (summary["model"], ["money"])

    (measured,) = rows("evaluate", labelled, "--model", model)
    assert measured["tp"] + measured["fn"] == 40 and measured["accuracy"] > 0.95


def test_train_on_top_of_the_starter_from_corrections_of_one_kind(tmp_path):
    offer = "Zorblat: 30% off all lamps this week at zorblat.com"
    corrections, model = tmp_path / "corrections.jsonl", tmp_path / "model"
    corrections.write_text(json.dumps({"id": "a", "label": "spam", "text": offer}))
    (summary,) = rows("train", corrections, "--base", "starter", "--name", "May", "--out", model)
    assert summary["title"] == "May"
    texts = f"{offer}\n{SCAM}\nsee you at home\n"
    assert rows("classify", "-", input=texts)[0]["verdict"] == "ham"
    verdicts = [row["verdict"] for row in rows("classify", "-", "--model", model, input=texts)]
    assert verdicts == ["spam", "spam", "ham"]


def test_empty_texts_are_refused(tmp_path):
    (tmp_path / "empty.csv").write_text("label,text\n" + "ham,\n" * 5 + "spam,\n" * 5)
    with pytest.raises(UserError, match=r"empty|no text"):
        run("train", tmp_path / "empty.csv", "--out", tmp_path / "model")


def test_the_threshold_is_a_setting():
    record = json.dumps({"id": 10**30, "text": "see you at home"})
    assert rows("classify", "-", input=record)[0]["verdict"] == "ham"
    (row,) = rows("classify", "-", "--threshold", 0, input=record)
    assert (row["id"], row["verdict"]) == (str(10**30), "spam")


def test_evaluate_by_folds_judges_each_message_once(labelled):
    (measured,) = rows("evaluate", labelled, "--folds", 2)
    assert (measured["tp"] + measured["fn"], measured["tn"] + measured["fp"]) == (40, 40)
    assert measured["mcc"] > 0.5


def test_evaluate_compares_methods_on_a_test_file(labelled, tmp_path):
    (tmp_path / "test.tsv").write_text(f"spam\t{SCAM}\nham\tare you coming home tonight?\n")
    compared = rows("evaluate", labelled, "--test", tmp_path / "test.tsv", "--compare")
    assert [row["method"] for row in compared[:5]] == [
        *("plain bayes", "ga alone", "ga off", "ga-bayes", "original off")
    ]
    assert [row["error"] for row in compared] == [0] * 8


def test_explain_shows_each_step_on_a_terminal(monkeypatch):
    monkeypatch.setattr(model_cli, "wants_json", lambda _: False)
    monkeypatch.setattr("siftstream.program.terminal.wants_json", lambda _: False)
    shown = run("explain", "U w0n a pr1ze \x1b[2J")
    for part in ("u won a prize", "you win a prize", "concepts", "senses", "merging", '"prize"'):
        assert part in shown
    assert "\x1b[2" not in shown


def test_training_never_overwrites_its_messages(labelled):
    with pytest.raises(UserError, match="training file"):
        run("train", labelled, "--out", labelled)
