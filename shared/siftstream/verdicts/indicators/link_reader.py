"""Reads the link or e-mail address around a dot."""

from siftstream.kernels.keys import flags_of
from siftstream.kernels.text import Cells, Ints, subroutine
from siftstream.verdicts.indicators import rows
from siftstream.verdicts.indicators.characters import (
    ALNUM,
    CODE,
    DIGIT,
    DOT,
    HYPHEN,
    LETTER,
    SPACE,
    UPPER,
    extend,
)
from siftstream.verdicts.indicators.hosts import EXCEPTION, SHORTENER, SUFFIX, WILDCARD, WORD

_AT, _COLON, _SLASH, _QUERY, _FRAGMENT, _UNDERSCORE, _W = map(ord, "@:/?#_w")
_ENDS_PATH = tuple(map(ord, ' <>"'))
_ENDS_SENTENCE = tuple(map(ord, ".,!?;:)'"))
_LONGEST_USER = 100
_LONGEST_SCHEME = len("https")


@subroutine
def read_link(text: Cells, first: int, end: int, hosts: Ints, row: Ints) -> bool:
    """Fill `row` if the labels from `first` to `end` are a host."""
    scheme = _scheme_start(text, first)
    after_port = _after_port(text, end)
    if _is_user(text, end, scheme < first):
        return False
    is_email = scheme == first and text[first - 1] == _AT and text[first - 2] & ALNUM != 0
    explicit = scheme < first or _is_www(text, first) or is_email
    has_path = text[after_port] == _SLASH
    if is_ip_address(text, first, end):
        if not (explicit or has_path):
            return False
        kind = rows.ADDRESS_LINK
    else:
        host_end = _host_end(text, first, end, explicit or has_path, hosts)
        if host_end == first and (scheme == first or not text[end - 1] & LETTER):
            return False
        if first < host_end < end:
            end = after_port = host_end
        kind = rows.EMAIL if is_email else rows.LINK
    row[rows.KIND], row[rows.START], row[rows.HOST], row[rows.HOST_END] = kind, scheme, first, end
    row[rows.PATH] = after_port
    row[rows.END] = end if is_email else _path_end(text, after_port)
    _identify(text, hosts, row)
    return True


@subroutine
def in_label(cell: int) -> bool:
    return cell & ALNUM != 0 or cell in (HYPHEN, _UNDERSCORE)


@subroutine
def is_ip_address(text: Cells, first: int, end: int) -> bool:
    dots = value = 0
    for cell in text[first:end]:
        dots += cell == DOT
        value = 0 if cell == DOT else value * 10 + (cell & 15)
        if value > 255 or not (cell == DOT or cell & DIGIT):
            return False
    return dots == 3


@subroutine
def _is_www(text: Cells, first: int) -> bool:
    letters = text[first] & CODE == text[first + 1] & CODE == text[first + 2] & CODE == _W
    return bool(letters and text[first + 3] == DOT)


@subroutine
def _scheme_start(text: Cells, host: int) -> int:
    """Where `http://` or `http://user@` begins before a host; `host` if it does not."""
    place = host
    if text[host - 1] == _AT:
        while text[place - 1] != _SLASH and text[place - 1] != SPACE:
            place -= 1
            if host - place > _LONGEST_USER:
                return host
    if not (text[place - 1] == text[place - 2] == _SLASH and text[place - 3] == _COLON):
        return host
    start = colon = place - 3
    while text[start - 1] & LETTER and colon - start < _LONGEST_SCHEME:
        start -= 1
    return start


@subroutine
def _is_user(text: Cells, end: int, has_scheme: bool) -> bool:
    """`bank.com` is only a user's name in `https://bank.com:x@evil.example`."""
    place = end
    if has_scheme and text[end] == _COLON:
        place += 1
        while in_label(text[place]) and place - end < _LONGEST_USER:
            place += 1
    return bool(text[place] == _AT and text[place + 1] & ALNUM)


@subroutine
def _after_port(text: Cells, end: int) -> int:
    place = end
    if text[end] == _COLON and text[end + 1] & DIGIT:
        place += 1
        while text[place] & DIGIT:
            place += 1
    return place


@subroutine
def _host_end(text: Cells, first: int, end: int, explicit: bool, hosts: Ints) -> int:
    """The end of the last label that ends domains: a sentence may follow with no space."""
    while True:
        start, flags = _last_label(text, first, end, hosts)
        if start == first:
            return first
        if flags & SUFFIX:
            capitalised = text[start] & UPPER and not text[start + 1] & UPPER
            if explicit or not (flags & WORD or capitalised):
                return end
            before, flags_before = _last_label(text, first, start - 1, hosts)
            if before > first and flags_before & (SUFFIX | WORD) == SUFFIX:
                return end
            for place in range(before + 1, start - 1):
                if text[place] == HYPHEN and text[place + 1] & LETTER and not capitalised:
                    return end
        end = start - 1


@subroutine
def _last_label(text: Cells, first: int, end: int, hosts: Ints) -> tuple[int, int]:
    key, start = 0, end
    while start > first and text[start - 1] != DOT:
        start -= 1
        key = extend(key, text[start])
    return start, flags_of(hosts, key)


@subroutine
def _path_end(text: Cells, start: int) -> int:
    end = start
    if text[start] in (_SLASH, _QUERY, _FRAGMENT):
        while (text[end] & CODE < 128 or text[end] & LETTER) and text[end] not in _ENDS_PATH:
            end += 1
        while end > start and text[end - 1] in _ENDS_SENTENCE:
            end -= 1
    return end


@subroutine
def _identify(text: Cells, hosts: Ints, row: Ints) -> None:
    """Write the keys of the host's parents, and find its owner by the Public Suffix List."""
    first, is_address = row[rows.HOST], row[rows.KIND] == rows.ADDRESS_LINK
    if _is_www(text, first):
        first += len("www.")
    key = labels = parent = 0
    below_suffix, shortened = True, False
    for place in range(row[rows.HOST_END] - 1, row[rows.HOST] - 1, -1):
        key = extend(key, text[place])
        if place > row[rows.HOST] and text[place - 1] != DOT:
            continue
        if labels < rows.MAX_LABELS and (place == first or not is_address):
            row[rows.DOMAINS + labels] = key
        labels += 1
        flags = flags_of(hosts, key)
        is_suffix = labels == 1 or flags & SUFFIX != 0 or parent & WILDCARD != 0
        is_suffix = is_address or (is_suffix and not flags & (EXCEPTION | SHORTENER))
        if place >= first and (below_suffix or is_suffix or flags & SHORTENER):
            row[rows.OWNER], row[rows.KEY], shortened = place, key, flags & SHORTENER != 0
        below_suffix, parent = is_suffix, flags
    if shortened and row[rows.KIND] == rows.LINK:
        row[rows.KIND] = rows.SHORT_LINK
        for cell in text[row[rows.PATH] : row[rows.END]]:
            if cell == _QUERY:
                break
            # A shortener tells upper case from lower.
            row[rows.KEY] = extend(row[rows.KEY], cell + (cell & UPPER != 0) * 128)
