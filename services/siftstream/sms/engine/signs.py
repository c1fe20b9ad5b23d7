"""Signs: facts about a message that mean the same in every language."""

from enum import IntEnum
from typing import Self


class Route(IntEnum):
    """The most doubtful way that a message gives its reader to answer."""

    NONE = 0
    KNOWN_LINK = 1
    NUMBER = 2
    OTHER_LINK = 3


class Sign(IntEnum):
    """Each has its bit, the log-odds expected of it before any training, and words for people."""

    prior: float
    description: str

    def __new__(cls, bit: int, prior: float, description: str) -> Self:
        sign = int.__new__(cls, bit)
        sign._value_, sign.prior, sign.description = bit, prior, description
        return sign

    # Found by phrases.
    PRIZE = 0, 1.0, "words about winning"
    CLAIM = 1, 0.5, "words about claiming a reward"
    THREAT = 2, 1.0, "words about a block, a debt or a penalty"
    VERIFY = 3, 1.0, "words about verifying or logging in"
    CLICK = 4, 0.3, "words about following a link"
    URGENT = 5, 0.5, "words that urge haste"
    PARCEL = 6, 0.3, "words about a parcel"
    UNDELIVERED = 7, 1.5, "words about a failed delivery"
    REFUND = 8, 1.0, "words about a refund or a benefit"
    LOAN = 9, 0.7, "words about a loan"
    GAMBLING = 10, 1.5, "words about gambling"
    EARNING = 11, 1.5, "words about easy earnings"
    ADULT = 12, 1.0, "words about dating or sex"
    PAY = 13, 0.7, "words that ask for money"
    CHAT_APP = 14, 0.7, "the name of a chat app"
    NEW_NUMBER = 15, 1.0, "words about a new number or a broken phone"
    CODE = 16, -1.5, "words about a one-time code"
    STATEMENT = 17, -1.0, "words of a statement or a receipt"
    OFFER = 18, -1.0, "words of a shop's or an operator's offer"
    TERMS = 19, -0.5, "terms, or a way to opt out"
    BRAND = 20, 0.7, "the name of a brand that is often impersonated"
    BRAND_IN_HOST = 21, 1.5, "a brand's name inside a link that is not known to be the brand's"
    BAIT_IN_HOST = 22, 1.0, "a word such as 'secure' or 'bonus' in a link's name"
    # Found in links and numbers.
    KNOWN = 23, -1.0, "a link to a well-known or official site"
    UNKNOWN = 24, 0.5, "a link to a site that is not well known"
    SHORTENED = 25, 0.5, "a shortened link"
    CHAT_LINK = 26, 1.0, "a link that opens a chat"
    FREE_HOST = 27, 2.0, "a link to a host that anyone can use"
    ADDRESS = 28, 2.0, "a link to a bare IP address"
    ABUSED_ENDING = 29, 2.0, "a link whose ending is often abused"
    NATIONAL_ENDING = 30, -1.0, "a link with a country's ending"
    HYPHEN = 31, 1.0, "a hyphen in a link's name"
    DIGITS = 32, 1.0, "digits in a link's name"
    NAMED = 33, -1.0, "a link to a site that the message names"
    MOBILE = 34, 0.5, "a number to ring, or an e-mail address"
    HELP_LINE = 35, -1.0, "a free-phone number"
    # Found in the signs above.
    IMPERSONATION = (
        36,
        1.5,
        "trouble in a brand's name, with a link that is not known to be its own",
    )
    # Counts in proportion to how unfamiliar the words are.
    UNFAMILIAR = 37, -0.5, "words that the model has not met"
    # Always set, so that its weight is where each route starts.
    START = 38, 0.0, "the starting point for such messages"


SIGNS = len(Sign)
