"""Which field plays which role, and the ids of records."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from siftstream.errors import UserError
from siftstream.records.files import note

# The usual names of the field that plays each role.
Roles = Mapping[str, Sequence[str]]
# For some roles, the field that the user has named.
Flags = Mapping[str, str]

_ID_NAME = re.compile(r".+(?:[\s_-][iI][dD]|[a-z]I[dD])")
# These name someone or something that many records share.
_FOREIGN_ID = re.compile(
    "user|customer|client|account|author|owner|sender|recipient|source|parent|thread|group"
    "|conversation|session|category|topic|label|class|product|store|device|campaign"
    "|project|team|org|company|tenant|agent|site|feed|channel|batch|region|country|status|type"
)
# Beyond the first column, only these are taken for a record's own.
_OWN_ID = re.compile("ticket|issue|case|doc|article|post|message|review|record|row|item|order")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What the spellings of a name share: `Message ID`, `message_id` and `messageId`."""
    return re.sub(r"[\s_]|(?<=\D)-|\.$", "", unicodedata.normalize("NFKC", name[:80])).casefold()


def find(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    """The first of the wanted names that is there, as it is spelt there."""
    return _find(tuple(names), tuple(wanted))


@lru_cache(maxsize=1024)
def _find(names: tuple[str, ...], wanted: tuple[str, ...]) -> str | None:
    spelt = {key(name): name for name in reversed(names)} | {name: name for name in names}
    return next((found for w in wanted if (found := spelt.get(w) or spelt.get(key(w)))), None)


def required(names: Collection[str], given: str) -> str:
    """The one that the user means, by its name or by its place from 1."""
    places = {str(place): name for place, name in enumerate(names, 1)}
    if (found := find(names, [given]) or places.get(given)) is None:
        raise UserError(f"there is no {given!r} among {listed(names)}")
    return found


def pick(names: Collection[str], roles: Roles, flags: Flags) -> dict[str, str]:
    """Each role's field: the one that its flag names, or else a free one with a usual name."""
    chosen = {role: required(names, given) for role, given in flags.items() if given}
    for role in (role for role in roles if role not in flags):
        if name := find((name for name in names if name not in chosen.values()), roles[role]):
            chosen[role] = name
    return chosen


def listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:30]) for name in list(names)[:12]) or "no fields"


def id_column(names: Iterable[str]) -> str | None:
    """A name like `ticket_id`. Its column holds the ids if they all differ."""
    for place, name in enumerate(names):
        is_own = not _FOREIGN_ID.search(key(name)) and (place == 0 or _OWN_ID.match(key(name)))
        if is_own and _ID_NAME.fullmatch(name):
            return name
    return None


def are_ids(cells: Sequence[object]) -> bool:
    return len(set(cells) - {None, ""}) == len(cells)


def fingerprint(records: Iterable[object]) -> str:
    """The same for the same records, and for no others. Made-up ids start with it."""
    digest = hashlib.blake2b(digest_size=10)
    for record in records:
        digest.update(msgspec.json.encode(record, order="sorted"))
    return digest.hexdigest()


def note_repeated_ids(ids: Iterable[object], path: Path) -> None:
    seen = set[str]()
    for each in map(str, ids):
        if each in seen:
            note(f"{path}: ids such as {each[:40]!r} repeat, and a collection keeps the last")
            return
        seen.add(each)
