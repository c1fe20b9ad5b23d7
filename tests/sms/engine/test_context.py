"""Signs, familiarity, and what explanations say of them."""

import pytest

from siftstream.sms import Model, train
from siftstream.sms.engine.scoring import scan
from siftstream.sms.engine.signs import Route, Sign

EVERYDAY = [
    "Привет, мы уже выехали из города и будем у вас около семи вечера, купите хлеба и молока",
    "孩子的作业放在桌子上了，记得下午三点去学校接他。",
    "電車が遅れているので、駅に着くのは七時ごろになりそうです。先にお店に入っていてください。",
    "오늘 회의가 길어져서 조금 늦을 것 같아. 먼저 저녁 먹고 있어, 도착하면 전화할게.",
    "لا تنس أن تأخذ الأولاد من المدرسة في الساعة الثالثة، وأحضر معك خبزا وحليبا من فضلك",
    "วันนี้ประชุมเลิกช้ามาก กินข้าวกันก่อนเลยนะ ไม่ต้องรอ ถึงบ้านแล้วจะโทรหา",
    "بانک نمونه\nخرید\nمبلغ 250,000 ریال\nرمز پویا 73920184",
]
LAO = "ມື້ນີ້ຂ້ອຍຈະກັບບ້ານຊ້າ ບໍ່ຕ້ອງລໍຖ້າ ກິນເຂົ້າກ່ອນເລີຍ"


def signs(model, text):
    bits = scan([text], model.tables).findings.signs[0]
    return {sign.name for sign in Sign if bits >> sign.value & 1} - {"START"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://www.paypal.com/x", {"KNOWN", "BRAND"}),
        ("tax.service.gov.uk", {"KNOWN"}),
        ("dhl.lt/a", {"KNOWN", "BRAND"}),
        ("dhl-lt.top", {"UNKNOWN", "BRAND", "BRAND_IN_HOST", "HYPHEN", "ABUSED_ENDING"}),
        ("mypaypal9.com", {"UNKNOWN", "BRAND_IN_HOST", "DIGITS"}),
        ("qx.blogspot.com", {"FREE_HOST"}),
        ("bit.ly/a and bbc.co.uk", {"SHORTENED"}),
        ("wa.me/4479460999", {"CHAT_LINK"}),
        ("http://192.0.2.7/x", {"ADDRESS"}),
        ("Zorblat: zorblat.pl", {"UNKNOWN", "NATIONAL_ENDING", "NAMED"}),
        ("0800 169 6031", {"HELP_LINE"}),
        ("HSBC: locked. qwrtz.com", {"BRAND", "THREAT", "UNKNOWN", "IMPERSONATION"}),
        ("Y0u w0n", {"PRIZE"}),
        ("GLÜCKWUNSCH", {"PRIZE"}),
        ("您已中奖了", {"PRIZE"}),
        ("ขอสินเชื่อนี้", {"LOAN"}),
        ("an alphabet, a better one", set()),
    ],
)
def test_signs(starter, text, expected):
    assert signs(starter, text) == expected


def test_the_most_doubtful_way_to_answer_is_the_route(starter):
    texts = ["hello", "bbc.co.uk", "bbc.co.uk or 020 7946 0999", "bbc.co.uk qwrtz.com"]
    assert scan(texts, starter.tables).findings.routes.tolist() == list(Route)


def test_unfamiliar_text_is_no_evidence_of_spam(starter):
    assert starter.score([*EVERYDAY, LAO]).max() < 0.2
    assert starter.explain(LAO)["unfamiliar"]
    assert not starter.explain("see you at home tonight")["unfamiliar"]


def test_who_owns_the_link_decides(starter):
    notice = "PayPal: we noticed unusual activity on your account. Please log in at {}"
    genuine, forged = starter.score([notice.format(x) for x in ("paypal.com", "paypal-id.com")])
    assert genuine < starter.threshold < forged


def test_evidence_names_only_what_the_message_has(starter):
    evidence = starter.explain("Your parcel is held. Pay at parcelfee.top")["evidence"]
    shown = " ".join(item["feature"] for item in evidence)
    assert Sign.ABUSED_ENDING.description in shown
    assert not any(word in shown for word in ("path", "hyphen", "no link", "Bayes", "base rate"))


def test_a_model_on_top_of_the_starter_learns_a_site_and_keeps_the_rest(starter, corpus):
    reported = [f"{LAO} {word}" for word in ("ແມ່", "ພໍ່", "ເອື້ອຍ")]
    model = train(reported[:2], ["spam", "spam"], base=starter, title="Vientiane")
    model = Model.from_bytes(model.to_bytes())
    assert model.score(reported).min() > model.threshold == starter.threshold
    before, after = (each.score(corpus[0]) >= each.threshold for each in (starter, model))
    assert (before != after).mean() < 0.01
    assert model.title == "Vientiane"
    assert starter.explain(LAO)["unfamiliar"] and not model.explain(LAO)["unfamiliar"]
