"""What the responses cost: money, tokens and time."""

from collections.abc import Collection
from typing import Annotated, Literal, get_args

from limen.document.base import Interval, Record
from limen.document.declared import Option, Options

Resource = Literal["cost", "input_tokens", "output_tokens", "latency"]
RESOURCES: tuple[Resource, ...] = get_args(Resource)
DRAWS = dict.fromkeys(RESOURCES, 1) | {"cost": 1000}
"""For how many draws each is stated. The cost of one is too small to store."""
NOUNS = {resource: resource.replace("_", " ") for resource in RESOURCES}
HEADS = NOUNS | {"cost": "cost x 1,000", "latency": "seconds"}
"""Over a column of figures for one draw."""


class MeanUsage(Record, frozen=True):
    """One model's use of a resource. Latency is in seconds, and cost as it was logged."""

    mean: float
    """For one draw or, if it is cost, for 1,000."""
    ci95: Interval | None
    """Its 95% interval, for item and run noise."""


class UsageRatio(Record, frozen=True):
    """Two models' use of a resource, on the items for which both logged it."""

    mean_a: float
    """A's, in the unit of `MeanUsage`."""
    mean_b: float
    """B's."""
    factor: float | None
    """The interval of their ratio runs from the ratio over this to the ratio times it; null below
    two items."""
    n_unlogged: int
    """Items that both scored, and for which one did not log it."""


Cap = Annotated[float | None, Option("SHARE", least=0)]


class Caps(Options, frozen=True, kw_only=True):
    """How much more than the baseline a candidate may use."""

    max_cost_rise: Cap = None
    """The most by which a draw's cost may rise; 0.1 is 10%."""
    max_token_rise: Cap = None
    """The same for its input tokens, and for its output tokens."""
    max_latency_rise: Cap = None
    """The same for its latency."""

    def by_resource(self, logged: Collection[Resource] = RESOURCES) -> dict[Resource, float]:
        """Of the two kinds of token, one that was logged is enough."""
        tokens = [one for one in RESOURCES[1:3] if one in logged] or RESOURCES[2:3]
        caps: dict[Resource, float | None] = {"cost": self.max_cost_rise}
        caps |= dict.fromkeys(tokens, self.max_token_rise)
        caps["latency"] = self.max_latency_rise
        return {resource: cap for resource, cap in caps.items() if cap is not None}
