"""Encodings by their declared names, read as browsers read them."""

import codecs
from functools import cache, lru_cache

import webencodings

UTF8 = "utf-8"

# Python has these as codecs, but they are no character sets, and some take quadratic time.
_NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined")
# Code page 932 has some kanji twice. Windows writes IBM's codes for them, and Python NEC's.
_WINDOWS_932 = "windows-932"
_IBM_CODES = [bytes([lead, trail]) for lead in range(0xFA, 0xFD) for trail in range(0x40, 0xFD)]
# A browser's GBK decoder is that of its superset.
_ALSO_TRIED = {"gbk": ["gb18030"], "cp932": [_WINDOWS_932]}


@lru_cache(64)
def readings(label: str) -> list[str]:
    """The encodings that a label may stand for, a browser's first; none if it is unknown."""
    web = webencodings.lookup(label)
    names = [_python_name(web.codec_info.name) if web else None, _python_name(label)]
    found = [each for name in names if name for each in (name, *_ALSO_TRIED.get(name, ()))]
    return list(dict.fromkeys(found))


def is_known(encoding: str) -> bool:
    return encoding in (UTF8, _WINDOWS_932) or _python_name(encoding) == encoding


def decode(content: bytes, encoding: str, errors: str = "strict") -> str:
    return content.decode("cp932" if encoding == _WINDOWS_932 else encoding, errors)


def encode(text: str, encoding: str) -> bytes:
    if encoding != _WINDOWS_932:
        return text.encode(encoding)
    codes = {each: _ibm_codes().get(each) or each.encode("cp932") for each in set(text)}
    return b"".join(map(codes.__getitem__, text))


@cache
def _ibm_codes() -> dict[str, bytes]:
    found = {code.decode("cp932", "replace"): code for code in _IBM_CODES}
    return {
        each: code for each, code in found.items() if each.encode("cp932", "replace") >= b"\xed"
    }


def _python_name(label: str) -> str | None:
    try:
        name = codecs.lookup(label).name
        return name if name not in _NOT_CHARSETS and "<".encode(name) else None
    except (LookupError, ValueError):
        return None
