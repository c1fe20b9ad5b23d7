"""Hides one-time codes in whatever is shown of a message, and leaves its links and numbers.

Masking does not depend on the verdict: a genuine code can be flagged.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from siftstream.verdicts.indicators import NUMBER, Found, find, rows

MASK = "•"

Span = tuple[int, int]

# Words that announce a code. In scripts without spaces they may stand inside a longer run.
_CUE = re.compile(
    r"(?:codes?|k[oó]o?d[eiuy]?)(?![a-z])|(?<![a-z])(?:c[oó]digo|codice|codi|cod|otp|m?pin"
    r"|m?tan|tac|2fa|token|passw\w{0,4}|pass ?(?:phrase|key)|kennwort|wachtwoord|mot de passe"
    r"|contraseña|clave|senha|has[lł]o|[sş]ifre\w{0,4}|sandi|mã|msimbo|log ?[io]n|sign[ -]?in"
    r"|verification|one[ -]time)(?![a-z])"
    r"|код|парол|κωδικ|קוד|رمز|کد|كود|कोड|ओटीपी|কোড|รหัส|[码碼]|コード|認証|暗証|인증|코드",
    re.IGNORECASE,
)
_WITH_DIGIT = re.compile(r"(?<![A-Za-z\d])[A-Za-z]*+\d[A-Za-z\d]*+")
# "123 456" is one code, and "8" or "£900" is none.
_DIGIT_GROUPS = re.compile(
    r"(?<![A-Za-z\d])[A-Za-z]*+\d[A-Za-z\d]*+(?:[^\w]{1,3}[A-Za-z]*+\d[A-Za-z\d]*+)*+"
)
_HARMLESS = re.compile(r"\d{1,3}|\d\d?(?:st|nd|rd|th|am|pm|p|h|hrs?)")
_CONSONANTS = re.compile(r"(?<![A-Za-z])[B-DF-HJ-NP-TV-Z]{5,12}(?![A-Za-z])")
_CAPITALS = re.compile(
    r"(?<![A-Za-z])(?<![Yy]our )(?<!\[)"
    r"(?:[A-ZА-Я]{3,}+|[A-Z]{1,2}(?:[ -][A-Z]{1,2}\b){1,15}"
    r"|[a-z]*+(?:[A-Z]++[a-z]*+){3,}+)(?![a-z])"
)
_BE = r"(?:is|are|ist|lautet|est|es|é|è|er|är|adalah|ni|là)"
_AFTER_CUE = re.compile(
    rf"(?:[^.!?:=\n]{{0,50}}?(?: {_BE}\b\s*+:?|[:=：是为為は])|\s*+[-–]?)\s*+([!-~]{{4,64}})",
    re.IGNORECASE,
)
_NEXT_WORD = re.compile(r"\s*([!-~]{4,64})")
_BEFORE_CUE = re.compile(
    rf"(?<![!-~])([!-~]{{4,}}+) (?:{_BE}|as) (?:your|the|dein|ihr|votre|ton|tu|su|o seu|il tuo)\b"
    r"|\b(?:use|enter|type) ([!-~]{4,}+) (?:to|as|for)\b",
    re.IGNORECASE,
)
_PLAIN_WORDS = frozenset(
    """
    about account and anyone before below code codes could does expired expires for from have here
    into never not number only otp page pin please ready request sent share should sms
    stop that the this used valid verification when which will with your
    """.split()  # noqa: SIM905
)
_NAMES_A_CODE = re.compile(r"pass(?:code|word)|c[oó]digo|kode|код", re.IGNORECASE)
_SHORT_CODE = re.compile(
    r"\b(?:call|ring|(?:txt|text|send|reply|sms)\b.{1,40}?\bto):? (\d{4,6})\b", re.IGNORECASE
)
# In a link's path: a number by itself, or a long token such as a sign-in link has.
_SECRET_IN_PATH = re.compile(r"(?<![^\W_])\d{4,}(?![^\W_])|(?<![\w-])(?=[A-Za-z_-]*+\d)[\w-]{20,}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_FIRST_WORDS = re.compile(r"\s*[!-~]*(?: [!-~]+)?")
_SHOWN_OF_A_RECIPIENT = 6
_PLACING = [rows.MESSAGE, rows.KIND, rows.START, rows.END]


def masked(text: str, fragment: bool = False) -> str:
    """A `fragment` is a part of a long message, whose code another part may announce.

    >>> masked("Your Steam Guard code is RKHTV. Help: steam1.example or +44 20 7946 0999")
    'Your Steam Guard code is •••••. Help: steam1.example or +44 20 7946 0999'
    """
    return masked_all([text], [fragment])[0]


def masked_all(texts: Sequence[str], fragments: Sequence[bool] = ()) -> list[str]:
    contacts = defaultdict(list)
    for row in find(texts).table.tolist():
        contacts[row[rows.MESSAGE]].append(row)
    return [
        _masked(text, contacts[place], bool(fragments) and fragments[place])
        for place, text in enumerate(texts)
    ]


def find_shown(texts: Sequence[str]) -> Found:
    """What `find` finds, less the numbers that masking takes for long codes."""
    found = find(texts)
    shown = [
        kind != NUMBER or _is_no_code(texts[place][start:end]) or not announces_code(texts[place])
        for place, kind, start, end in found.table[:, _PLACING].tolist()
    ]
    return Found(found.table[np.array(shown, np.bool_)])


def announces_code(text: str) -> bool:
    return bool(_CUE.search(text))


def masked_record(value: str) -> str:
    """For what may not be a message at all, such as a dead letter: no digit is left."""
    # Escapes, and the zeros of UTF-16, would keep words from being recognised.
    value = _ESCAPE.sub(lambda e: chr(int(e[1], 16)) if e[1] else " ", value.replace("\0", ""))
    value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _overwritten(value, [*_spans(_WITH_DIGIT, value), *_letter_codes(value)])


def masked_recipient(recipient: str) -> str:
    """The start shows the country and network, and names nobody."""
    shown = min(_SHOWN_OF_A_RECIPIENT, len(recipient) // 2)
    return recipient[:shown].ljust(len(recipient), MASK)


def stand_in(text: str, fragment: bool = False) -> str:
    """A text that scores much the same, and whose evidence can give no code away."""
    return "".join(
        own if own == shown else "2" if own.isdecimal() else "X" if own.isupper() else "x"
        for own, shown in zip(text, masked(text, fragment), strict=True)
    )


def _masked(text: str, contacts: list[list[int]], fragment: bool) -> str:
    announced = fragment or announces_code(text)
    readable = [] if announced else list(_spans(_SHORT_CODE, text))
    secrets: list[Span] = []
    for row in contacts:
        start, path, end = row[rows.START], row[rows.PATH], row[rows.END]
        if row[rows.KIND] != NUMBER:
            readable.append((start, end))
            # The user's name and password in `https://user:password@host`.
            secrets += _spans(_WITH_DIGIT, text, start, row[rows.HOST])
            secrets += _spans(_WITH_DIGIT if announced else _SECRET_IN_PATH, text, path, end)
        elif not announced or _is_no_code(text[start:end]):
            readable.append((start, end))
    rest = _overwritten(text, readable, "\0")
    for group in _DIGIT_GROUPS.finditer(rest):
        if announced or not _HARMLESS.fullmatch(group[0]):
            secrets += _spans(_WITH_DIGIT, rest, *group.span())
    secrets += _letter_codes(rest, announced)
    if fragment:
        secrets += [next(_spans(_FIRST_WORDS, rest))]
    return _overwritten(text, secrets)


def _is_no_code(number: str) -> bool:
    digits = sum(map(str.isdecimal, number))
    return number[0] == "+" or digits > 10 or (digits == 10 and not number.isdecimal())


def _letter_codes(text: str, announced: bool = False) -> Iterator[Span]:
    yield from _spans(_CONSONANTS, text)
    cues = [cue.end() for cue in _CUE.finditer(text)]
    if not (announced or cues):
        return
    after = (pattern.match(text, end) for end in cues for pattern in (_AFTER_CUE, _NEXT_WORD))
    suspects = [found.span(1) for found in after if found]
    for start, end in [*suspects, *_spans(_CAPITALS, text), *_spans(_BEFORE_CUE, text)]:
        word = text[start:end].rstrip(".,;:!?\"')]}")
        if word.lower() not in _PLAIN_WORDS and not _NAMES_A_CODE.fullmatch(word):
            yield start, start + len(word)


def _spans(pattern: re.Pattern[str], text: str, start: int = 0, end: int = -1) -> Iterator[Span]:
    """Of each match's last group, if the pattern has groups."""
    found = pattern.finditer(text, start, len(text) if end < 0 else end)
    return (match.span(match.lastindex or 0) for match in found)


def _overwritten(text: str, spans: Sequence[Span], filler: str = MASK) -> str:
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = (c if c in " -" else filler for c in text[start:end])
    return "".join(characters)
