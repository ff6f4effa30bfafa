"""Every check of a pair, in the order in which they are printed."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from limen.document.gating import Check, GateOptions
from limen.gate import claim_checks as claims
from limen.gate import regression_checks as guards
from limen.gate import rerun_checks as reruns
from limen.gate.selection import Result, Selected


class Registered(NamedTuple):
    name: str
    run: Callable[[Selected, GateOptions], Iterable[Result]]
    """It gives nothing where it does not apply."""
    option: str | None = None
    """The field of `GateOptions` that asks for it. Without one, it always runs."""
    of_gap: bool = False
    """Asking for it stands in for the default check. A check of health never does."""
    of_guard: bool = False
    """It also runs on a pair that a guard only implies."""


CHECKS = (
    Registered(claims.COMPLETE, claims.complete, of_guard=True),
    Registered("one-version", claims.one_version),
    Registered("one-producer", claims.one_producer),
    Registered("claimed-direction", claims.direction),
    Registered("resolved", claims.resolved),
    Registered("no-regression", guards.no_regression, of_guard=True),
    Registered("usage", guards.caps, of_guard=True),
    Registered("sign-stable", reruns.sign_stable, "require_sign_stable", of_gap=True),
    Registered("effect-vs-noise", reruns.effect_vs_noise, "min_effect_vs_noise", of_gap=True),
    Registered("gap-survives", reruns.gap_survives, "require_gap_survives", of_gap=True),
    Registered("unstable-gap-share", reruns.unstable_share, "max_unstable_gap_share", of_gap=True),
    Registered("latest-runs", claims.latest_runs, of_guard=True),
    Registered("drift", reruns.drift, "require_drift_pass"),
    Registered("grader-defect-share", reruns.grader, "max_grader_defect_share"),
)


def checks_of(selected: Selected, options: GateOptions) -> Iterator[Check]:
    asked = [one for one in _asked(options) if one.of_guard or not selected.implied]
    stands_in = any(one.of_gap for one in asked)
    only_guarded = bool(selected.guards) and not selected.leaders
    by_default = not (stands_in or only_guarded)
    selected.must_resolve = not selected.implied and (options.require_resolved or by_default)
    selected.must_lead = selected.must_resolve or stands_in or bool(selected.leaders)
    return (Check(one.name, *result) for one in asked for result in one.run(selected, options))


def judges_pairs(options: GateOptions) -> bool:
    """Thresholds stand in for the default check, as another check of the gap does."""
    claimed = options.pairs or options.no_regression or options.require_resolved
    return bool(claimed or not options.has_thresholds or any(one.of_gap for one in _asked(options)))


def _asked(options: GateOptions) -> list[Registered]:
    return [one for one in CHECKS if one.option is None or _is_set(getattr(options, one.option))]


def _is_set(value: object) -> bool:
    return value is not None and value is not False  # a limit of zero is set
