"""Model-written documents and spam, with the topic or template that each was made from."""

import random

TOPICS = {
    "sport": "striker goals league match coach penalty stadium keeper season trophy",
    "money": "bank inflation shares bonds rates market earnings investors loans currency",
    "space": "rocket orbit planet telescope astronauts lunar galaxy probe launch satellite",
    "food": "recipe garlic butter oven pasta chef bakery flavour dinner sauce",
}
_EVERYDAY = "the and of with that report people week today group city plan"
TEMPLATES = [
    "Hi {name}, your parcel is held. Pay the £{amount} redelivery fee at {link} Reply STOP to end",
    "{name}, unpaid toll of ${amount}. Pay today to avoid a fine {link} Reply STOP to end",
    "Congratulations {name}! You have WON {amount} EUR. To claim call +44 909 879 {code}",
    "Selamat {name}! Anda mendapat hadiah Rp {amount} dari undian kami, klik {link}",
    "尊敬的{name}，您的账户已被冻结，请立即登录 {link} 验证身份，领取{amount}元",
    "{name} your account is locked: {link}",
]
_NAMES = ["Ana", "Ben Okafor", "Chloe", "Dev Patel", "Ela", "Femi", "Mrs Lund", "Hana", "Ivo", "Jo"]


def documents(seed=0, **sizes):
    """Records with `id`, `label` and `text`: `documents(sport=30, food=10)`."""
    generator, records = random.Random(seed), []
    for label, size in (sizes or dict.fromkeys(TOPICS, 30)).items():
        for number in range(size):
            words = generator.choices(TOPICS[label].split(), k=12)
            words += generator.choices(_EVERYDAY.split(), k=12)
            generator.shuffle(words)
            records.append(
                {"id": f"{label}-{seed}-{number}", "label": label, "text": " ".join(words)}
            )
    generator.shuffle(records)
    return records


def variant(template, generator):
    code = generator.randrange(1000, 10_000)
    host = "".join(generator.choices("abcdefgh", k=6))
    return template.format(
        name=generator.choice(_NAMES),
        amount=generator.choice([f"{code:,}.50", code // 100, f"{code}k"]),
        link=generator.choice([f"https://{host}.example/pay?u={code}", f"www.{host}.test"]),
        code=code,
    )


def agree(labels, clusters):
    return len(set(zip(labels, clusters, strict=True))) == len(set(labels)) == len(set(clusters))
