"""The answers of the SMS and rules routes, against what /openapi.json says of them."""

import jsonschema
import pytest

from tests.support.deployment import eventually, json_lines, siftstream

SCAM = "URGENT! You have WON a cash prize. Claim now at https://win-big.example/claim"


@pytest.fixture
def worker(deployment):
    return deployment.start("--lanes", "sms,rules", "--partitions", "1")


def test_answers_have_the_described_fields_and_no_others(deployment, worker):
    description, asked = worker.http.get("/openapi.json").json(), set()
    for schema in description["components"]["schemas"].values():
        schema.setdefault("additionalProperties", False)

    def check(method, path, body=None, path_values=None, **query):
        answer = worker.http.request(
            method, path.format_map(path_values or {}), json=body, params=query
        )
        described = description["paths"][path][method]["responses"][str(answer.status_code)]
        schema = described["content"]["application/json"]["schema"]
        assert schema, path
        jsonschema.validate(answer.json(), schema | {"components": description["components"]})
        asked.add((method, path))
        return answer.json()

    parts = [{"text": "See you", "part": {"ref": 1, "index": n, "total": 2}} for n in (1, 2)]
    check("post", "/v1/sms", [{"text": SCAM, "id": "1", "sender": "Shady"}, *parts])
    eventually(lambda: len(check("get", "/v1/sms/verdicts")) == 3)
    check("post", "/v1/sms/senders", {"sender": "Shady", "list": "block"})
    check("post", "/v1/sms/classify", [{"text": SCAM, "sender": "Shady"}])
    check("get", "/v1/sms/classify", text=SCAM)
    check("post", "/v1/sms/explain", {"text": SCAM})
    check("post", "/v1/sms/corrections", {"text": SCAM, "label": "ham"})
    check("post", "/v1/sms/corrections/preview", {"text": SCAM, "label": "spam"})
    for route in ("corrections", "review", "review/progress", "senders", "model", "models"):
        check("get", f"/v1/sms/{route}")
    entry = {"action": "block", "domain": ["a.example", "b.example"], "rate": 5}
    check("post", "/v1/sms/policy/preview", {"action": "allow", "sender": "Shady"})
    [entry] = check("post", "/v1/sms/policy", entry)["entries"]
    check("get", "/v1/sms/policy/{entry_id}/preview", path_values={"entry_id": entry["id"]})
    check("post", "/v1/sms/customers", {"customer": "acme", "threshold": 0.9})
    check("post", "/v1/sms/shadow", {"shadow": False})
    for route in ("policy", "customers", "shadow"):
        check("get", f"/v1/sms/{route}")
    check("post", "/v1/sms/models/preview", {"model": "default"})
    check("post", "/v1/sms/models/restore", {"model": "default"})

    check("get", "/v1/rules/why-spam")
    rows = [{"attributes": {"odd": n % 2}, "decision": n % 2} for n in range(60)]
    check("post", "/v1/rules/records", rows)
    for name, count in (("default", 60), ("why-spam", 5)):
        status = f"/v1/rules/status?collection={name}"
        eventually(lambda s=status, c=count: worker.http.get(s).json().get("items") == c)
        check("post", "/v1/rules/run", collection=name, wait=True)
    eventually(lambda: len(check("get", "/v1/rules/collections")) == 2)
    assert check("get", "/v1/rules/why-spam")["rules"]
    check("post", "/v1/rules/why-spam", {"text": SCAM})
    check("post", "/v1/rules/apply", rows[0])
    check("post", "/v1/rules/apply", rows)

    # Last, since a release adds a verdict.
    [blocked, *_] = eventually(lambda: check("get", "/v1/sms/messages", verdict="spam")["messages"])
    check("post", "/v1/sms/release", {n: blocked[n] for n in ("topic", "partition", "offset")})

    code = "Your verification code is 482913"
    check("post", "/v1/sms", [{"text": code, "recipient": f"+23480123{n:05}"} for n in range(100)])
    [incident] = eventually(lambda: check("get", "/v1/sms/incidents")["incidents"])
    for method, end in ("get", ""), ("get", "/preview"), ("post", "/dismissal"), ("post", "/block"):
        path = f"/v1/sms/incidents/{{incident_id}}{end}"
        check(method, path, path_values={"incident_id": incident["id"]})
    check("post", "/v1/sms/incidents/rules", {"kind": "pumping"})
    for route in ("stop/preview", "stop"):
        check("post", f"/v1/sms/{route}", {"links": ["c.example", "?"], "origin": "ring 1"})

    assert asked >= {
        (method, path)
        for path, operations in description["paths"].items()
        for method, operation in operations.items()
        if path.startswith("/v1/sms")
        and method != "delete"
        and "content" in operation["responses"]["200"]
    }


def test_long_sender_lists_come_in_pages_and_whole_on_the_command_line(worker):
    entries = [{"sender": f"shop {n}", "list": "allow" if n % 3 else "block"} for n in range(250)]
    names = [row["sender"] for row in worker.http.post("/v1/sms/senders", json=entries).json()]

    def page(**query):
        answer = worker.http.get("/v1/sms/senders", params=query).json()
        return answer["total"], answer["found"], [row["sender"] for row in answer["senders"]]

    assert page() == (250, 250, names[:149:-1])
    assert page(offset=240, limit=20) == (250, 250, names[9::-1])
    assert page(list="block", search=" P 24") == (
        84,
        5,
        [names[n] for n in (249, 246, 243, 240, 24)],
    )
    printed = json_lines(siftstream("sms", "senders", "--url", worker.url).stdout)
    assert [row["sender"] for row in printed] == names[::-1]
