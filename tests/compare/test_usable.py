import pytest

from limen.identity.usable import is_one_message, is_usable, usable_mask

FAILURES = [
    None,
    "",
    " \n\t",
    "ERROR",
    "[ERROR] upstream closed",
    "<error>",
    "Error: 429 Too Many Requests",
    "Error code: 500 - {'error': 'oops'}",
    "API error: overloaded",
    '{"error": {"message": "Rate limit reached"}}',
    '{"type": "error", "error": {"type": "overloaded_error"}}',
    "openai.RateLimitError: slow down",
    "Traceback (most recent call last):\n  File ...",
    "503 Service Unavailable",
    "HTTP 502",
    "Internal Server Error",
    "<html>\n<head><title>502 Bad Gateway</title></head></html>",
    "Rate limit exceeded, retry in 20s",
    "Request timed out.",
    "upstream connect error or disconnect/reset before headers",
    "The model is currently overloaded.",
]
ANSWERS = [
    "A",
    "0",
    "404",
    "None",
    "Error handling in Go is explicit.",
    "The error is on line 3.",
    "ZeroDivisionError: division by zero",
    '{"error": null, "total": 3}',
    '{"errors": [], "total": 3}',
    "Forbidden City is in Beijing.",
    "HTTP 404 means that the page is missing.",
    "<html><head><title>My page</title></head></html>",
]


@pytest.mark.parametrize("text", FAILURES)
def test_a_failed_request_is_unusable(text):
    assert not is_usable(text)


def test_an_answer_about_errors_is_still_an_answer():
    assert usable_mask(ANSWERS).tolist() == [True] * len(ANSWERS)


def test_one_message_is_seen_through_request_ids_and_a_few_real_answers():
    assert is_one_message([f"Try later (req_8f3a9c{i:06d}, 10:11:{i % 60:02d})" for i in range(90)])
    assert is_one_message(["No."] * 95 + list("abcde"))
    assert is_one_message(["a long refusal " * 99] * 20)


def test_short_or_templated_answers_are_not_one_message():
    assert not is_one_message(["yes"] * 80 + ["no"] * 20)
    assert not is_one_message([f'{{"total": {i}}}' for i in range(100)])
    assert not is_one_message([])
