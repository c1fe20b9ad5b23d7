import pytest

from siftstream.sms.live.senders import Listing, SenderLists
from siftstream.verdicts.indicators import normal_sender

BRITISH = ["+442079460001", "+44 (0)20 7946-0001", "00442079460001", "442079460001", "02079460001"]
AMERICAN = ["+1 202 555 0123", "(202) 555-0123", "12025550123", "202.555.0123", 2025550123]


def lists_of(*entries, region=None):
    return SenderLists(
        [Listing(normal_sender(s, region), blocked) for s, blocked in entries], region
    )


@pytest.mark.parametrize(
    ("spellings", "region"),
    [
        (BRITISH, None),
        (BRITISH, "GB"),
        (AMERICAN, "US"),
        (["+1 202 555 0123", "(202) 555-0123", "12025550123"], None),
        (["+65 8123 4567", "6581234567"], None),
        (["62442", 62442, " 624-42", "６２４４２"], None),
        (["Shady Loans", "SHADY  LOANS "], None),
    ],
)
def test_any_spelling_on_a_list_matches_any_other(spellings, region):
    strangers = ["+442089460001", "+332079460001x", "6244", "Shady", "", None, {}, 1.5, "9" * 999]
    for listed in spellings:
        found = lists_of((listed, True), region=region).listed([*spellings, *strangers])
        assert found == [(place, True) for place in range(len(spellings))]


def test_the_newest_listing_decides():
    national, international = "02079460001", "+442079460001"
    lists = lists_of((national, True), (international, False))
    assert lists.listed([national, international]) == [(0, False), (1, False)]
    assert len(lists.matching(national)) == 2


def test_a_region_says_whose_national_numbers_they_are():
    assert lists_of(("+442079460001", True), region="IN").listed(["02079460001"]) == []
    listed_before = SenderLists([Listing("02079460001", True)], "GB")
    assert listed_before.listed(["+442079460001", "+912079460001"]) == [(0, True)]
