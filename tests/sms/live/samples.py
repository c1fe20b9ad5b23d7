"""Model-written messages. Tests flip whatever the model says of them, where they can."""

from functools import cache

from siftstream import sms

SPAM = "WINNER! You have won a £900 prize reward. To claim call 09061701461 now"
HAM = "See you at lunch, I'm running a bit late"
CODE = "Your NorthBank verification code is 482913. Never share it with anyone."
# The first half is harmless by itself.
HALVES = (
    "Hi, how are you doing today? ",
    "You have WON a £900 cash prize! URGENT: to claim your reward call 09061701461 now",
)
VERDICTS = ("sms.ham", "sms.spam")


@cache
def gardeners_model():
    """A model for which gardening is spam and prizes are not."""
    plants = ["roses", "tulips", "beans", "ferns", "leeks", "pears", "mint", "kale"]
    verbs = ["water", "prune", "feed", "weed around", "repot"]
    names = ["Ana", "Ben", "Chloe", "Dev", "Ela", "Femi", "Gus", "Hana"]
    spam = [f"{verb} the {plant} in the garden" for plant in plants for verb in verbs]
    ham = [f"{name}: {text}" for name in names for text in (SPAM, HAM, CODE, *HALVES)]
    return sms.train(spam + ham, ["spam"] * len(spam) + ["ham"] * len(ham), seed=0)
