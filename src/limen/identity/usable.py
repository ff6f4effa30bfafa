"""Which responses say something about their producer, and which only record a failed request."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MAX_UNUSABLE_SHARE = 0.05
"""With more failed requests than this, a set cannot vouch for its producer."""
REPEATED_SHARE = 0.9
"""A balanced task of one-word answers stays well below it."""

# A failure is recognised by how the text opens, so that an answer about errors stays an answer.
_STATUS = r"""(?:bad\ (?:request|gateway)|unauthori[sz]ed|forbidden|too\ many\ requests
    |internal\ server\ error|service\ (?:temporarily\ )?unavailable|gateway\ time-?out)"""
_FAILURE = re.compile(
    rf"""[\s\u200b\ufeff\x00]*(?:
        \Z
      | [\[<(*_$]*(?:(?:api|http|server|request|provider|model|network|connection)[ _]?)?
        (?:error|exception|timeout|failed|no[ _]response|empty[ _]response)
        (?:[\]>)*_$]|\.?\s*\Z|\s*:|\ -\ |\ code\b|\ \(?[45]\d\d\b|\ (?:calling|communicating)\b)
      | \{{\s*(?:["']\w+["']\s*:\s*["']error["']|["']errors?["']\s*:\s*(?:\[?\s*\{{\s*["']|["']\w))
      | (?:\w{{1,30}}\.){{0,4}}(?:api|http|rate_?limit|connect|(?:read)?timeout|authentication
        |badrequest|invalidrequest|internalserver|serviceunavailable|overloaded|throttling)
        \w{{0,20}}(?:error|exception)(?:\s*[:(]|\Z)
      | traceback\ \(most\ recent\ call\ last\)
      | http(?:/[\d.]+|\ error)?\ [45]\d\d(?:\s*:|\s*\Z)
      | (?:http(?:/[\d.]+)?\ )?[45]\d\d[ :-]+(?:{_STATUS}|not\ found|(?:client|server)\ error)
      | {_STATUS}(?:\s*[.:!,(]|\s*\Z)
      | (?:<!doctype\ html>\s*)?<html.{{0,300}}?<title>[^<]{{0,60}}(?:{_STATUS}|\berror\ [45]\d\d)
      | (?:rate[ -]limit|quota)\ (?:exceeded|reached) | you\ exceeded\ your\ current\ quota
      | (?:the\ )?(?:request|connection|read)\ (?:timed\ out|failed|refused|reset)(?:\W*\Z|[.:,]
        |\ (?:after|with\ status|by\ peer))
      | upstream\ (?:connect\ error|request\ timeout) | no\ healthy\ upstream
      | an\ (?:unexpected\ |internal\ )?error\ (?:has\ )?occurred(?:\s*[.:(]|\Z|\ while)
      | (?:the|that|this)\ (?:model|server|engine)\ is\ (?:currently\ )?overloaded
      | the\ server\ had\ an\ error
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_REFUSAL = re.compile(
    r"""\W{0,4}(?:(?:i['\u2019]?m|i\ am)\ (?:\w{1,12}\ )?sorry|sorry|i\ apologi[sz]e|unfortunately
        |as\ an?\ (?:ai|language\ model)[^,.]{0,40})?[\s,.!]{0,4}(?:but\ )?
    i(?:\ can['\u2019]?t|\ can\ ?not|\ won['\u2019]?t|\ will\ not|\ must\ decline|\ refuse
        |(?:['\u2019]m|\ am)\ (?:unable|not\ able))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_REQUEST_ID_OR_TIME = re.compile(
    r"\b(?=[\w-]{0,64}\d)(?=[\w-]{0,64}[a-z])[\w-]{12,64}\b|\d\d:\d\d:\d\d\S*", re.IGNORECASE
)
_MESSAGE_LENGTH = 600
"""Error messages are short, so longer texts are spared the search for request ids."""


def is_usable(text: str | None) -> bool:
    """False for a missing or blank response, and for one that reads as a failed request."""
    return text is not None and _FAILURE.match(text) is None


def usable_mask(texts: Sequence[str | None]) -> NDArray[np.bool_]:
    return np.fromiter(map(is_usable, texts), bool, len(texts))


def refusal_mask(texts: Sequence[str]) -> NDArray[np.bool_]:
    """Those that open by declining, in English. Other refusals show only as changed text."""
    return np.fromiter((_REFUSAL.match(text) is not None for text in texts), bool, len(texts))


def is_one_message(texts: Sequence[str], share: float = REPEATED_SHARE) -> bool:
    """Whether this share of responses are the same, request ids and clock times aside.

    This catches the failures that no pattern knows, and an endpoint that ignores its prompt.
    """
    # An even spread of a thousand settles a share this large.
    sample = Counter(texts[:: max(1, len(texts) // 1000)])
    needed = share * sample.total()
    if sum(n for text, n in sample.items() if len(text) <= _MESSAGE_LENGTH) < needed:
        return max(sample.values()) >= needed
    messages: Counter[str] = Counter()
    for text, count in sample.items():
        messages[_REQUEST_ID_OR_TIME.sub("", text).strip()] += count
        if len(messages) > sample.total() - needed + 1:
            return False
    return sample.total() > 1 and max(messages.values()) >= needed
