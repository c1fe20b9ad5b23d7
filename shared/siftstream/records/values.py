"""Numbers, amounts and dates as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime

_GROUPED = {
    ".": re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:[ ,'’]\d{3})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:[ .'’]\d{3})+|\d*)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", " ,'’"), ",": str.maketrans(",", ".", " .'’")}
_CURRENCY = r"[A-Z]{0,3}[$£¥\u20a0-\u20c0]|[A-Z]{3} |(?:Rp|Rs|kr)\.?"
_UNIT = r"[%$£¥\u20a0-\u20c0]|°[CF]?|[^\W\d]{1,7}[23]?(?:/\w{1,3})?"
_AMOUNT = re.compile(rf"([-(]?)({_CURRENCY})? ?([-+(]?[\d.,][\d.,'’ ]*?)(-?)\)? ?({_UNIT})?\)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d{4}|(?<!\.)\d\d)\b")
_OTHER_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d"
    r"|(?:[A-Za-z]+,? )?(?:\d\d?\w{0,2}[-/ ][A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?\w{0,2}),?[-/ ]\d\d"
)
# A count of seconds this large is over three thousand years, so it counts milliseconds.
_LEAST_MILLISECONDS = 1e11
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?:date|datetime|timestamp)(?![a-z])|[ _]at$)|[a-z]Date")
SPREADSHEET_DAYS_IN_1970 = 25_569


def number(value: object, decimal_mark: str = ".") -> float:
    """NaN for what is no finite number."""
    if not isinstance(value, str):
        return (
            float(value) if isinstance(value, int | float) and type(value) is not bool else math.nan
        )
    value = _plain(value)
    if not _GROUPED[decimal_mark].fullmatch(value):
        return math.nan
    try:
        parsed = float(value.translate(_TO_PLAIN[decimal_mark]))
    except ValueError:
        return math.nan
    return parsed if math.isfinite(parsed) else math.nan


def is_number(value: object) -> bool:
    return not all(math.isnan(number(value, mark)) for mark in _GROUPED)


def decimal_mark(values: Iterable[object]) -> str | None:
    """The mark under which more of these are numbers; None if that does not tell."""
    marked = [v for v in values if isinstance(v, str) and ("." in v or "," in v)]
    lead = sum(math.isnan(number(v, ",")) - math.isnan(number(v, ".")) for v in marked)
    return "." if lead > 0 else "," if lead < 0 else None


def amount(text: str) -> tuple[str, str]:
    """An amount's number and its currency or unit. Any other text comes back as it is.

    >>> amount("($1,200.50)"), amount("3 kg"), amount("7-"), amount("Apt 7")
    (('-1,200.50', '$'), ('3', 'kg'), ('-7', ''), ('Apt 7', ''))
    """
    match = _AMOUNT.fullmatch(_plain(text).strip()) if len(text) < 40 else None
    if not match:
        return text, ""
    before, currency, digits, after, unit = match.groups("")
    return "-" * bool(before or after) + digits.replace("(", "-"), currency.strip() + unit


def is_amount(text: str) -> bool:
    return is_number(amount(text)[0])


def date_orders(values: Iterable[object]) -> list[str]:
    """Those of "dmy" and "mdy" that fit these dates; just one if it makes no difference."""
    dates = [match for v in values if isinstance(v, str) and (match := _YEAR_LAST.match(v))]
    if any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return ["dmy"]
    differ = any(int(date[1]) != int(date[3]) for date in dates)
    is_open = differ and all(int(date[3]) <= 12 for date in dates)
    return ["dmy", "mdy"] if is_open else ["mdy"]


def date_seconds(value: object, order: str = "mdy") -> float:
    """Since 1970, for a written date with or without a time of day, by default in UTC; or NaN."""
    if not isinstance(value, str) or len(value) > 50:
        return math.nan
    # dateutil would find a date in `7` or `May`.
    if not (_OTHER_DATE.match(value) or _YEAR_LAST.match(value)):
        return math.nan
    try:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            from dateutil.parser import parse

            moment = parse(value, dayfirst=order == "dmy" and not value[:4].isdigit())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        return math.nan


def seconds(value: object, order: str = "mdy") -> float:
    """Since 1970, for a date or a count of seconds or milliseconds; NaN for anything else."""
    if math.isnan(count := number(value)):
        return date_seconds(value, order)
    return count / 1000 if count > _LEAST_MILLISECONDS else count


def is_time(value: object) -> bool:
    """Whether it is a date, or a number that makes a likely one: from 1990 to 2100."""
    return 631_152_000 < seconds(value) < 4_102_444_800 or not math.isnan(date_seconds(value))


def are_spreadsheet_days(name: str, numbers: Iterable[float]) -> bool:
    """Whether a column called a date counts days since 1900, from 1982 to 2064."""
    return bool(_DATE_NAME.search(name)) and all(30_000 < each < 60_000 for each in numbers)


def iso_date(seconds: float) -> str:
    """In UTC, and without the time of day at midnight."""
    return datetime.fromtimestamp(seconds, UTC).isoformat()[:-6].removesuffix("T00:00:00")


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")
