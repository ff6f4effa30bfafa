"""Audit evaluation logs: is this gap real, and was it the same model?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from limen.core.errors import LimenError as LimenError
from limen.core.version import VERSION

if TYPE_CHECKING:
    from limen.api.comparing import compare as compare
    from limen.api.diffing import Diff as Diff
    from limen.api.diffing import diff as diff
    from limen.api.gating import assert_gate as assert_gate
    from limen.api.gating import evaluate_gate as evaluate_gate
    from limen.api.loading import load as load
    from limen.api.planning import plan as plan
    from limen.api.report import Report as Report
    from limen.api.report import read_report as read_report
    from limen.api.reporting import build_report as build_report
    from limen.api.watching import Watch as Watch
    from limen.api.watching import watch as watch
    from limen.document.gating import GateOptions as GateOptions
    from limen.document.gating import GateResult as GateResult
    from limen.document.options import ReportOptions as ReportOptions
    from limen.gate.policy import load_policy as load_policy

__version__ = VERSION
# Each name is imported on first use, so that the gate starts without NumPy.
_HOMES = {
    "api.comparing": ("compare",),
    "api.diffing": ("Diff", "diff"),
    "api.gating": ("assert_gate", "evaluate_gate"),
    "api.loading": ("load",),
    "api.planning": ("plan",),
    "api.report": ("Report", "read_report"),
    "api.reporting": ("build_report",),
    "api.watching": ("Watch", "watch"),
    "document.gating": ("GateOptions", "GateResult"),
    "document.options": ("ReportOptions",),
    "gate.policy": ("load_policy",),
}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"limen.{home}"), name)
    raise AttributeError(f"module 'limen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["LimenError", "__version__", *(name for names in _HOMES.values() for name in names)]
