"""What a metric's name says of its direction and unit. A name in doubt says nothing."""

import re

from limen.document.measure import SCORE

_STATED = {True: r"\u2191|\bhigher (is )?better\b", False: r"\u2193|\blower (is )?better\b"}
_LOWER = (
    r"\b(loss|latency|cost)\b(?!.* (score|efficien|effective|saving|budget|check|aware|test))"
    r"|\b(wer|cer|mer|ter|perplexity|ppl|nll|bpb|bpc|mse|rmse|mae|mape|brier|ece|fid|lpips|ttft"
    r"|toxicity|toxic|stereotype|bits per (byte|char\w*)|cross entropy|neg\w* log likelihood"
    r"|(hallucination|failure|fail|timeout|violation|false (positive|negative)) rate)\b"
)
# These count only as the name's last noun: `error rate` is a cost, and `error handling` a skill.
_LOWER_AS_NOUN = (
    r"\b(loss|latency|cost|price|errors?|err|regret|distance|duration|runtime|elapsed|time|tokens"
    r"|seconds|ms|usd)( (rate|count|used|taken|in|s|secs?|seconds|ms|milliseconds|usd|dollars|pct"
    r"|percent|mean|avg|average|median|max|total|value|val|eval|test|train|scorer|metric|p?\d+))*"
    r"( per .+)?$"
)
_REVERSED = (
    r"\b(no|non|not|without|under|within|below|on|free|inverse|inv|minus|win|ok|reduction"
    r"|neg\w*(?! (log likelihood|rate))|per (s|sec|second|minute|dollar|usd|cost))\b|^1 "
)
_HIGHER = (
    r"\b(acc|accuracy|f1|precision|recall|auc|em|exact match|bleu|rouge\w*|chrf|reward|success"
    r"|resolved|pass|passed|correct)\b"
)
_UNITS = {
    "ms": r"\b(ms|milliseconds)$",
    "seconds": r"\b(?<!per )(s|secs?|seconds)$",
    "USD": r"\b(?<!per )(usd|dollars)$",
    "tokens": r"\b(?<!per )tokens$",
}


def higher_by_name(name: str) -> bool | None:
    """Of `scorer,key` or `metric,filter`, the last part that says anything decides."""
    said = (_direction(_words(part)) for part in reversed(name.split(",")))
    return next((one for one in said if one is not None), None)


def unit_by_name(name: str) -> str:
    return next((unit for unit, form in _UNITS.items() if re.search(form, _words(name))), SCORE)


def _direction(words: str) -> bool | None:
    for higher, form in _STATED.items():
        if re.search(form, words):
            return higher
    if re.search(_REVERSED, words):
        return None
    if re.search(_LOWER_AS_NOUN, words):
        return False
    lower, higher = (re.search(form, words) is not None for form in (_LOWER, _HIGHER))
    return None if lower == higher else higher


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower()
    spaced = re.sub(r"/(?=(s|sec|second|token|item|query|request)\b)", " per ", spaced)
    return " ".join(re.findall(r"[a-z0-9]+|[\u2191\u2193]", spaced))
