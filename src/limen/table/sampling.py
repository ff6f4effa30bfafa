"""Whether a log declares greedy decoding, under which a model should repeat itself."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_PASSED_ON = (
    *("generation_config", "generationConfig", "inferenceConfig", "parameters", "options"),
    *("extra_body", "passthrough"),
)
"""Objects that go into a request as they are, over any setting beside them."""
_ALWAYS_SAMPLES = re.compile(r"(^|[/: ])(o[134]|gpt-[56]|deepseek-reasoner)(?![a-z0-9])", re.I)


def is_greedy(config: Mapping[str, Any], obeys_do_sample: bool = False) -> bool | None:
    """None if it does not say, or contradicts itself.

    Only some back ends let `do_sample=False` overrule a temperature.
    """
    for name in _PASSED_ON:
        if isinstance(inner := config.get(name), dict):
            config = {**config, **inner}
    temperature, do_sample = _number(config.get("temperature")), _number(config.get("do_sample"))
    if temperature == 0 or _number(config.get("top_k", config.get("topK"))) == 1:
        return True
    if do_sample == 0:
        return True if temperature is None or obeys_do_sample else None
    return None if temperature is None and do_sample is None else False


def always_samples(model: str) -> bool:
    """Harnesses log the temperature that they were given, and do not send it to these models."""
    return _ALWAYS_SAMPLES.search(model) is not None


def _number(value: object) -> float | None:
    """Some logs keep every setting as text."""
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value.replace(",", "."))
    if isinstance(value, str | int | float):
        with suppress(ValueError, OverflowError):
            return found if (found := float(value)) >= 0 else None
    return None
