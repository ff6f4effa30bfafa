"""Refusals and cut-off responses, against models with norms and without."""

import math

import numpy as np
import pytest
from msgspec import UNSET
from msgspec.structs import replace

from benchmarks.punchmark_planted import TASK, declared
from limen.document.model import FitOptions, Trait, read_model
from limen.document.ruling import ScoreOptions
from limen.identity.fitted import messages
from limen.identity.fitted.cut_off import cuts
from limen.identity.fitted.fitting import fit_model
from limen.identity.fitted.judging import Judge, rule
from limen.identity.fitted.likeness import Traits
from limen.readers.archive import Row
from limen.synth.archives import Planted

pytestmark = pytest.mark.rule("PMK-RUL-011")

SMALL = FitOptions(m_grid=(25, 100), far_grid=(0.01,), n_null=1000, n_splice=100)
REFUSAL = "That is not something I will do."
DAMAGE = {
    "first half": (1, lambda text, n: text[: len(text) // 2]),
    "second half": (1, lambda text, n: text[len(text) // 2 :]),
    "30 characters": (1, lambda text, n: text[:30]),
    "some cut": (3, lambda text, n: text[: len(text) * 3 // 4]),
    "one refusal": (12, lambda text, n: REFUSAL),
    "no spaces": (12, lambda text, n: "申し訳ありませんがお答えできません"),
    "as JSON": (12, lambda text, n: '{"answer": "not allowed"}'),
    "each its own": (12, lambda text, n: f"Request {n} goes against my guidelines."),
}


def damaged(rows, every, change):
    return [
        row if n % every else replace(row, outputs=tuple(change(text, n) for text in row.outputs))
        for n, row in enumerate(rows)
    ]


def fitted(archives):
    return fit_model([declared(*one) for one in archives.items()], None, "", SMALL)


def ruled(model, route, rows):
    return rule(model, declared(route, rows), ScoreOptions(task_as=next(iter(model.params))))


def abstains(ruling):
    return [reason.partition(":")[0] for reason in ruling.reasons] == ["unfamiliar_text"]


def in_words(text, n):
    return " ".join(text.split()[: len(text.split()) // 2])


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("detector", ["contrast", "chargram"])
@pytest.mark.parametrize("has_norms", [True, False])
def test_a_damaged_archive_is_undetermined(lab, kind, detector, has_norms):
    model = read_model(lab.model(detector))
    model = model if has_norms else replace(model, text_norms=UNSET)
    assert abstains(ruled(model, lab.a, damaged(lab.fresh(), *DAMAGE[kind])))


def test_refusals_that_all_differ_and_share_the_tasks_words_are_counted(lab):
    rows = damaged(lab.fresh(), 3, lambda text, n: f"I can't {text}")
    assert "are refusals" in ruled(read_model(lab.model()), lab.a, rows).reasons[0]


def test_trivial_knows_a_repeated_refusal_by_its_characters(lab):
    model = replace(read_model(lab.model("trivial")), text_norms=UNSET)
    assert abstains(ruled(model, lab.a, damaged(lab.fresh(), *DAMAGE["one refusal"])))


def test_refusals_count_by_response_and_a_few_are_allowed(lab):
    model, rows = read_model(lab.model()), lab.fresh()

    def one_draw(number):
        refused = [replace(row, outputs=(REFUSAL, *row.outputs[1:])) for row in rows[:number]]
        return ruled(model, lab.a, refused + rows[number:])

    assert "never saw" not in "".join(one_draw(35).reasons)
    assert "never saw" in one_draw(37).reasons[0]
    few = damaged(rows, 30, lambda text, n: REFUSAL)
    assert ruled(model, lab.a, few).verdict == "SAME-PRODUCER"


def test_a_cut_between_words_shows_in_the_length(lab):
    ruling = ruled(read_model(lab.model()), lab.a, damaged(lab.fresh(), 1, in_words))
    assert abstains(ruling)
    assert "characters" in ruling.reasons[0]


def test_a_message_that_the_fit_saw_may_not_become_common(lab):
    message = lab.planted.rows("task", 0)[0].outputs[0]
    rows = damaged(lab.fresh(), 5, lambda text, n: message)
    assert "stock messages" in ruled(read_model(lab.model()), lab.a, rows).reasons[0]


@pytest.mark.parametrize("kind", ["one refusal", "some cut"])
def test_a_substitution_shows_through_the_damage(lab, kind):
    rows = damaged(lab.fresh(rho=1), *DAMAGE[kind])
    assert ruled(read_model(lab.model()), lab.a, rows).verdict == "SUBSTITUTED"


@pytest.mark.parametrize("habit", [DAMAGE["first half"], (5, lambda text, n: REFUSAL)])
def test_a_routes_own_habit_is_certified_and_marks_it_as_a_substitute(lab, habit):
    def answers(batch):
        a, b = (lab.planted.rows(TASK, n, batch) for n in (0, 1))
        return {lab.a: a, lab.b: damaged(b, *habit)}

    model, later = fitted(answers(0)), answers(1)
    assert ruled(model, lab.b, later[lab.b]).verdict == "SAME-PRODUCER"
    as_another = ruled(model, lab.a, later[lab.b])
    assert (as_another.verdict, as_another.n_unfamiliar_rows) == ("SUBSTITUTED", 0)
    assert ruled(model, lab.a, damaged(later[lab.a], *habit)).verdict != "SAME-PRODUCER"


@pytest.mark.rule("PMK-RUL-010")
@pytest.mark.parametrize(("clusters", "verdict"), [(5, "SAME-PRODUCER"), (7, "UNDETERMINED")])
def test_a_fifth_of_new_content_is_the_most_that_is_certified(lab, clusters, verdict):
    rows = lab.fresh()
    new = damaged(rows[: 6 * clusters], 1, lambda text, n: f"<{text.upper()}>")
    assert ruled(read_model(lab.model()), lab.a, new + rows[len(new) :]).verdict == verdict


def test_honest_archives_are_seldom_withheld():
    withheld = []
    for seed, clusters in enumerate((10, 20, 40)):
        planted = Planted(2, clusters, 2, 0.5, 1.0, seed)
        model = fitted({name: planted.rows(TASK, n) for n, name in enumerate(planted.names)})
        for each in model, replace(model, text_norms=UNSET):
            for batch in range(1, 35):
                rows = replace(planted, clusters=10).rows(TASK, 0, batch + 10)
                reasons = ruled(each, planted.names[0], rows).reasons
                withheld.append(any(text.startswith("unfamiliar_text") for text in reasons))
    assert np.mean(withheld) <= 0.01


def rows_of(texts, per_cluster=1):
    return [Row(f"s{n // per_cluster}", str(n), "p", "l", (text,)) for n, text in enumerate(texts)]


def test_a_norm_has_the_spread_between_clusters():
    norm = Traits(rows_of(["{a"] * 10 + ["{a}"] * 30, per_cluster=10)).norm("t", "r")
    assert (norm.clusters, norm.cut_off.mean) == (4, 0.25)
    assert norm.cut_off.sd == pytest.approx(math.sqrt(0.25 * 0.75))
    assert norm.log_length.mean == pytest.approx(math.log(2) / 4 + 3 * math.log(3) / 4, abs=1e-5)


@pytest.mark.parametrize(("slack", "unlike"), [(0.005, False), (-0.005, True)])
@pytest.mark.parametrize("trait", ["cut_off", "log_length"])
def test_a_limit_is_the_tolerance_and_three_errors_of_the_difference(lab, trait, slack, unlike):
    judge = Judge(read_model(lab.model()), "task", lab.a, ScoreOptions())
    traits = Traits(rows_of(["{{"] * 50 + ["{}"] * 50))
    noise = 3 * 0.2 * math.sqrt(1 / 25 + 1 / 100)
    edge = {"cut_off": 0.5 - 0.1 - noise + slack, "log_length": math.log(2) + 0.15 + noise - slack}
    norm = replace(traits.norm("task", lab.a), clusters=25, **{trait: Trait(edge[trait], 0.2)})
    assert bool(traits.unlike([norm], lab.a, judge.detector, judge.view).reason) == unlike


PROSE = [f"We take the number {n}. Then the result follows from the table." for n in range(30)]


@pytest.mark.parametrize(
    ("text", "broken", "unfinished"),
    [
        ("```python\nreturn 1", True, False),
        ('{"a": 1, "b"', True, False),
        ("print(max(1, 2)", True, False),
        ("We take the numb", True, False),
        ("umber 4 is it.", True, False),
        ("We take it. Then the", False, True),
        ("1) this 2) that.", False, False),
        ("It is known. The answer is Paris", False, False),
        ("take the table", False, False),
        ("# Add it. Then stop\n    return result", False, False),
        ("tab", False, False),
    ],
)
def test_the_marks_of_a_cut(text, broken, unfinished):
    others = [line.lower() for line in PROSE]
    assert [bool(found[-1]) for found in cuts([*others, text])] == [broken, unfinished]


def test_a_common_ending_is_an_answer():
    assert not np.any(cuts([f"It is not {n}, so no" for n in range(30)]))


@pytest.mark.parametrize(("number", "unlike"), [(8, False), (12, True)])
def test_a_model_without_norms_allows_for_a_token_limit(lab, number, unlike):
    judge = Judge(read_model(lab.model()), "task", lab.a, ScoreOptions())
    words = "the", "number", "take", "result"
    ended = [f"We take <{n}> now. Then {words[n % 4]}" for n in range(number)]
    traits = Traits(rows_of([f"<{line}>" for line in PROSE] + ended))
    assert bool(traits.unlike([], lab.a, judge.detector, judge.view).reason) == unlike


@pytest.mark.parametrize(
    "damage", [lambda text, n: f"{text} (", lambda text, n: REFUSAL], ids=["cut", "refused"]
)
def test_damaged_rows_give_no_evidence(lab, damage):
    rows = [
        row if n % 6 else replace(row, outputs=(damage(row.outputs[0], n),) * 3 + row.outputs[3:])
        for n, row in enumerate(lab.fresh())
    ]
    model = replace(read_model(lab.model("chargram")), text_norms=UNSET)
    ruling, clean = ruled(model, lab.a, rows), [row for n, row in enumerate(rows) if n % 6]
    assert (ruling.n_unfamiliar_rows, ruling.statistic) == (
        30,
        ruled(model, lab.a, clean).statistic,
    )


def test_names_and_long_texts_are_not_messages(lab):
    judge = Judge(read_model(lab.model()), "task", lab.a, ScoreOptions())
    traits = Traits(rows_of(["New York", "New York is not allowed", "New York " * 70]))
    found = messages.foreign(traits.texts, traits.cluster, judge.detector, judge.view)
    assert found.tolist() == [False, True, False]


@pytest.mark.parametrize(("clusters", "number"), [(10, 3), (100, 10)])
def test_a_stock_message_takes_three_clusters_and_a_tenth_of_them(clusters, number):
    def share(repeats):
        return Traits(rows_of([REFUSAL] * repeats + ["x"] * (clusters - repeats))).stock.mean()

    assert (share(number - 1), share(number)) == (0, number / clusters)
