"""The SMS filter: `Model.starter().score(["..."])` gives each message's probability of spam."""

from typing import TYPE_CHECKING

from siftstream.program.lazy import lazy_exports

if TYPE_CHECKING:
    from siftstream.sms.engine.model import Model
    from siftstream.sms.engine.training import train
    from siftstream.sms.reading import Message, read_messages

__all__ = ["Message", "Model", "read_messages", "train"]
__getattr__ = lazy_exports(
    __name__,
    Message=".reading",
    Model=".engine.model",
    read_messages=".reading",
    train=".engine.training",
)
