"""Why identity is UNDETERMINED. Both methods share these codes, and store `code: text`."""

from typing import Literal, NamedTuple

Code = Literal[
    "unusable_text",
    "stub_share",
    "one_message",
    "too_few_items",
    "too_few_clusters",
    "low_power",
    "no_shared_items",
    "unpaired",
    "prompts_differ",
    "near_tolerance",
    "one_draw",
    "unrelated_responses",
    "one_run",
    "runs_left_out",
    "possible_change",
    "items_left_out",
    "no_shared_signal",
    "version_differs",
    "decoding_differs",
    "greedy_differs",
    "draws_alike",
    "scores_differ",
    "no_recent_run",
    "errored_draws",
    "unread",
    "no_operating_point",
    "fewer_draws",
    "unfamiliar_text",
]
_FITTED_SPELLINGS: dict[Code, str] = {
    "unusable_text": "unusable_responses",
    "too_few_items": "insufficient_items",
    "too_few_clusters": "insufficient_clusters",
    "low_power": "power_limit",
}
"""As `ruling/v2` stores them, and scripts match them."""


class Reason(NamedTuple):
    code: Code
    text: str

    def stored(self, fitted: bool = False) -> str:
        code = _FITTED_SPELLINGS.get(self.code, self.code) if fitted else self.code
        return f"{code}: {self.text}"


def text_of(stored: str | None) -> str:
    """A stored reason without its code. A report's reason for having no text has none."""
    return (stored or "not tested").split(": ", 1)[-1]
