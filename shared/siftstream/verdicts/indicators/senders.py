"""The normal form of a sender."""

import functools
import re
import unicodedata

_NORMAL_NUMBER = re.compile(r"\+[1-9][0-9]{6,}")
_SPELLED_NUMBER = re.compile(r"(?:tel:|sms:)?\s*(\+?)([\d\s()./-]+)")


def normal_sender(sender: object, region: str | None = None) -> str:
    """One spelling for each sender: `+447700900123`, a short code's digits, or a folded name.

    A national number becomes international only if `region` (such as "GB") says where it is.
    """
    if type(sender) is str and _NORMAL_NUMBER.fullmatch(sender):
        return sender
    text = unicodedata.normalize("NFKC", "" if sender is None else str(sender)).strip().casefold()
    spelled = _SPELLED_NUMBER.fullmatch(re.sub(r"^\(\+", "+(", text))
    digits = re.sub(r"\D", "", spelled[2].replace("(0)", "")) if spelled else ""
    if not spelled or not digits:
        return " ".join(text.split())
    if len(digits) < 7:
        return digits
    if spelled[1] or digits.startswith("00"):
        return "+" + digits.removeprefix("00")
    return _international(digits, region)


@functools.lru_cache(maxsize=2**16)
def _international(digits: str, region: str | None) -> str:
    import phonenumbers

    # Many gateways leave out the plus; ten digits or fewer are more likely a national number.
    readings = [digits] * bool(region) + ["+" + digits] * (len(digits) > 10)
    for reading in readings:
        try:
            number = phonenumbers.parse(reading, region)
        except phonenumbers.NumberParseException:
            continue
        possible = phonenumbers.is_possible_number_with_reason(number)
        if possible == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return digits
