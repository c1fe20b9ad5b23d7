"""Readable rules from tables with missing values."""

from typing import TYPE_CHECKING

from siftstream.program.lazy import lazy_exports

if TYPE_CHECKING:
    from siftstream.rules.engine.analysis import analyse
    from siftstream.rules.engine.evaluation import evaluate
    from siftstream.rules.engine.mining import mine
    from siftstream.rules.engine.rule_list import RuleList
    from siftstream.rules.reading import read_table

__all__ = ["RuleList", "analyse", "evaluate", "mine", "read_table"]
__getattr__ = lazy_exports(
    __name__,
    RuleList=".engine.rule_list",
    analyse=".engine.analysis",
    evaluate=".engine.evaluation",
    mine=".engine.mining",
    read_table=".reading",
)
