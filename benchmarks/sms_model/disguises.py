"""What a spammer may do to a message. None of it is used in training."""

import re

_LOOKALIKES = str.maketrans("aceijopsxyABCEHKMOPTX", "асеіјорѕхуАВСЕНКМОРТХ")
_LEET = str.maketrans("aeiostAEIOST", "431057431057")


def _replace_half(text, table, random):
    return "".join(c.translate(table) if random.random() < 0.5 else c for c in text)


def dotted(text, chat, random):
    return re.sub(r"[A-Za-z]{3,}", lambda word: ".".join(word[0]), text)


def lookalikes(text, chat, random):
    return _replace_half(text, _LOOKALIKES, random)


def zero_width(text, chat, random):
    return "".join(c + "\u200b" * (random.random() < 0.5) for c in text)


def leetspeak(text, chat, random):
    return _replace_half(text, _LEET, random)


def padded(text, chat, random):
    return f"{random.choice(chat)} {text} {random.choice(chat)}"


DISGUISES = {
    "dotted": dotted,
    "lookalikes": lookalikes,
    "zero-width": zero_width,
    "leetspeak": leetspeak,
    "padded": padded,
}
