"""An operator's work during the trial, none of which a fault may undo."""

from functools import partial

import orjson

from tests.faults.traffic import BLOCKED, FARM
from tests.support.deployment import eventually


class Operator:
    def __init__(self, workers):
        self._corrections = set()
        _ask(workers[0], "POST", "policy", {"action": "block", "sender": BLOCKED})
        _ask(workers[-1], "POST", "incidents/rules", {"kind": "sim_farm"})
        eventually(lambda: all(_ask(worker, "GET", "policy")["total"] for worker in workers))

    def answer_a_question(self, worker):
        for message in _ask(worker, "GET", "review?limit=1")["messages"]:
            answer = {name: message[name] for name in ("topic", "partition", "offset")}
            answer["label"] = "spam" if "WINNER" in message["text"] else "ham"
            self._corrections.update(_ask(worker, "POST", "corrections", answer)["corrections"])

    def check(self, site, workers):
        """The farm is one incident, which its rule blocked, and the policy let nothing slip."""
        for message in site.messages("sms.ham"):
            assert orjson.loads(message.value()).get("sender") != BLOCKED
        for worker in workers:
            eventually(partial(_has_one_blocked_farm, worker))
            held = {each["id"] for each in _ask(worker, "GET", "corrections")["corrections"]}
            assert held == self._corrections != set()


def _has_one_blocked_farm(worker):
    incidents = _ask(worker, "GET", "incidents")["incidents"]
    return [(each["status"], sorted(each["senders"])) for each in incidents] == [("blocked", FARM)]


def _ask(worker, method, path, body=None):
    """A worker that has just come through a fault may ask for another try."""

    def answered():
        response = worker.http.request(method, f"/v1/sms/{path}", json=body, timeout=120)
        return response.status_code != 503 and response.raise_for_status()

    return eventually(answered).json()
