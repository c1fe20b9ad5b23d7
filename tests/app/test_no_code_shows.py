"""Codes go down every path of a worker with all its lanes, and then every route is read."""

import itertools
import json
import re

from tests.support.deployment import eventually

# Model-written, each with the code that it gives.
GIVEN = {
    "481920": "Your Acme verification code is {}. Never share it with anyone",
    "RKHTV": "Your Steam Guard code is {} and it expires in a few minutes",
    "730 518": "{} ist dein Bestätigungscode für die Anmeldung bei Acme",
    "K7Q2ZP": "Tu código de acceso es {}. No lo compartas con nadie",
    "WOBAQE": "Kode verifikasi Anda adalah {}. Jangan berikan kepada siapa pun",
    "59273846": "Никому не сообщайте пароль для входа в банк: {}",
    "864207": "【云商】您的验证码是{}。请勿泄露给他人",
    "٩٣٧٥١٦": "رمز التحقق الخاص بك هو {} لا تشاركه مع أحد",
    "615094": "Tap to sign in to your Acme account: https://acme.example/v/{}",
    "qzuvex": "Your one-time password for the Acme shop is {}",
}
CODES = [text.format(code) for code, text in GIVEN.items()]
LINK, NUMBER = "parcel-fee.example", "+442079460999"
SCAM = f"Your parcel is held. Pay the fee at https://{LINK}/pay or call {NUMBER} today"
# Enough strangers in one block of numbers for an incident of pumping.
COPIES = 24
# The first two take a message in; campaigns have no search index and no pictures.
NOTHING_TO_SHOW = {"/v1/sms", "/v1/sms/classify"} | {
    f"/v1/docs/{name}"
    for name in ("search", "similar", "duplicates", "duplicate-groups", "map.svg", "dendrogram.svg")
}


def copies(texts, customer, first_recipient):
    """Each text has three senders of its own."""
    recipients = itertools.count(first_recipient)
    return [
        {"text": text, "customer": customer, "recipient": f"+{next(recipients)}"}
        | {"sender": f"+447700900{kind:02}{n % 3}"}
        for n in range(COPIES)
        for kind, text in enumerate(texts)
    ]


def codes_in(answer):
    """Not as a part of a longer number or of an id, which chance may give."""
    is_json = answer.headers["content-type"].startswith("application/json")
    text = json.dumps(answer.json(), ensure_ascii=False) if is_json else answer.text
    forms = (code.replace(" ", r"\W?") for code in GIVEN)
    return re.findall(rf"(?<![\da-f.])(?:{'|'.join(forms)})(?![\da-f])", text, re.IGNORECASE)


class Reader:
    """Keeps every answer."""

    def __init__(self, worker):
        self.http, self.answers = worker.http, []

    def get(self, path, **query):
        self.answers.append(self.http.get(path, params=query))
        return self.answers[-1]

    def post(self, path, body=None, **query):
        self.answers.append(self.http.post(path, json=body, params=query))
        assert self.answers[-1].is_success, self.answers[-1].text
        return self.answers[-1].json()

    def groups(self, lane, collection):
        self.post(f"/v1/{lane}/run", collection=collection, wait=True)
        return self.get(f"/v1/{lane}/result", collection=collection).json().get("clusters", [])

    def walk(self, path, parameters, choices):
        """Asks with every choice of values."""
        names = [each["name"] for each in parameters if each["name"] in choices]
        for values in itertools.product(*(choices[name] for name in names)):
            given = dict(zip(names, values, strict=True))
            query = {name: value for name, value in given.items() if f"{{{name}}}" not in path}
            yield self.get(path.format(**given), **query)


def test_no_route_shows_a_code_and_a_scam_stays_readable(deployment):
    reader = Reader(deployment.start("--partitions", "1"))
    get, post = reader.get, reader.post
    [entry] = post("/v1/sms/policy", {"action": "block", "customer": "flagged"})["entries"]
    with_contacts = [f"{text} Help: help.example or +442079460123" for text in CODES]
    flagged = copies([*CODES, *with_contacts], "flagged", 2348012340000)
    broken = [{"body": text} for text in CODES] + [text.encode() for text in CODES]
    deployment.send("sms.inbound", [*flagged, *copies(CODES, "passed", 2348055550000), *broken])
    # The scam comes inline alone.
    inline = copies([*CODES, *with_contacts, SCAM], "flagged", 2348077770000)
    reader.http.post("/v1/sms/classify", json=inline).raise_for_status()
    eventually(lambda: get("/v1/dead-letters").json()["letters"] >= len(broken))

    def of_the_scam(lane, collection):
        found = get(f"/v1/{lane}/status", collection=collection).is_success
        groups = reader.groups(lane, collection) if found else []
        return any(LINK in each["links"] for each in groups) and groups

    campaigns = eventually(lambda: of_the_scam("docs", "campaigns"))
    rings = eventually(lambda: of_the_scam("graph", "rings"))
    incidents = eventually(lambda: get("/v1/sms/incidents").json()["incidents"])
    post("/v1/rules/run", collection="why-spam", wait=True)

    for question in get("/v1/sms/review", limit=2).json()["messages"]:
        place = {name: question[name] for name in ("topic", "partition", "offset")}
        post("/v1/sms/corrections/preview", place | {"label": "spam"})
        post("/v1/sms/corrections", place | {"label": "ham"})
    post("/v1/sms/corrections", [{"text": text, "label": "ham"} for text in CODES])
    post("/v1/sms/corrections/preview", [{"text": text, "label": "spam"} for text in CODES])
    post("/v1/sms/models/preview", {"model": "default"})
    assert post("/v1/sms/policy/preview", {"action": "block", "customer": "passed"})["to_spam"]
    for campaign in campaigns[:2]:
        post("/v1/sms/stop/preview", {"origin": "a test", "campaign": campaign["id"]})
    post("/v1/sms/policy", [{"action": "block", "campaign": each["id"]} for each in campaigns])
    variant = {"text": SCAM.replace(LINK, "other.example"), "sender": "New"}
    assert post("/v1/sms/explain", variant)["reason"] == "block_list"

    members = get("/v1/docs/export", collection="campaigns").json()["members"]
    documents = {each["cluster"]: each["id"] for each in members}
    groups = sorted({each["id"] for each in campaigns + rings})
    choices = {
        "collection": ["campaigns", "rings", "why-spam"],
        "verdict": ["ham", "spam"],
        "group": groups,
        "cluster": groups,
        "name": [f"link:{LINK}", "link:help.example"],
        "incident_id": [each["id"] for each in incidents],
        "entry_id": [entry["id"]],
    }
    never_answered = set()
    for path, methods in get("/openapi.json").json()["paths"].items():
        if "get" in methods:
            ids = {"id": documents.values()} if path.startswith("/v1/docs") else {}
            answers = list(reader.walk(path, methods["get"].get("parameters", []), choices | ids))
            assert not [each.text for each in answers if each.is_server_error]
            # No message reaches the XML lane, so it has no document to ask for.
            if not any(each.is_success for each in answers) and not path.startswith("/v1/xml"):
                never_answered.add(path)
    get("/v1/sms/messages", limit=1000, verdict="spam")

    assert {str(each.url): found for each in reader.answers if (found := codes_in(each))} == {}
    for path in ("/v1/sms/messages", "/v1/docs/campaigns", "/v1/graph/result"):
        shown = "".join(each.text for each in reader.answers if each.url.path == path)
        assert LINK in shown and NUMBER[1:] in shown
    assert sorted(never_answered - NOTHING_TO_SHOW) == []
