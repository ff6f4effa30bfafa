"""What in an Inspect log's header makes another system, and what makes another task."""

import re
from typing import Any

from limen.readers.decoding import as_text, mapping
from limen.readers.harness.inspect_log import Config, Log
from limen.readers.harness.settings import last_part, settings_of

# Names, provenance and display, and the parts that are taken up one by one below.
_NOT_SETTINGS = re.compile(
    r"(eval_set|eval|run)_id|created|task(_(id|version|file|attribs|args.*|.*name|description))?"
    r"|solver.*|tags|metadata|dataset|revision|packages|viewer|shards|scorers|metrics|headline.*"
    r"|config|sandbox|model(_generate_config|_roles|_base_url)?"
)
# Which samples are run and how often, what an error does to the run, and how many run at once.
_HARMLESS = re.compile(
    r"limit|sample_(id|shuffle)|epochs.*|(fail|score)_on_error|continue_on_fail|notification"
    r"|max_(samples|tasks|subprocesses|sandboxes|dataset_memory)|sandbox_(cleanup|prebuilt)"
    r"|score_display|acp_server|trace"
)
_CHOOSES_DATA = re.compile(r"(.*_)?(split|subset|subject|dataset|language|lang)s?(_name|_path)?")


def system_config(log: Log) -> Config:
    spec, steps = log.spec, log.plan.steps
    params: Config = {}
    for step in steps:
        name = step.solver.rpartition("/")[2]
        given = {k: v for k, v in step.params.items() if (k, v) != ("tool_calls", "loop")}
        params[name + "'" * sum(known.rstrip("'") == name for known in params)] = given
    generation = {**(spec.model_generate_config or {}), **log.plan.config}
    # A task's own timeout is a limit on the model, unlike a request's.
    taken = {*generation, *params, "timeout"}
    task_args = {
        f"task.{name}" if name in taken else name: value
        for name, value in (spec.task_args or {}).items()
        if not _CHOOSES_DATA.fullmatch(name)
    }
    return {
        **{name: value for name, value in log.eval.items() if not _NOT_SETTINGS.fullmatch(name)},
        **params,
        **task_args,
        **{name: value for name, value in generation.items() if value is not None},
        **{name: value for name, value in spec.config.items() if not _HARMLESS.fullmatch(name)},
        "solvers": "+".join(step.solver.rpartition("/")[2] for step in steps),
        "finish": log.plan.finish,
        "base_url": _endpoint(log),
        "sandbox": last_part(log.eval.get("sandbox")),
        "model_roles": {k: v for k, v in (spec.model_roles or {}).items() if k != "grader"},
    }


def sampling_config(log: Log) -> Config | None:
    """The settings of a call to the model. None where Inspect does not send them."""
    spec = log.spec
    calls = [step.params for step in log.plan.steps if step.solver.rpartition("/")[2] == "generate"]
    layers = [log.eval.get("model_args"), spec.model_generate_config, log.plan.config, *calls[-1:]]
    config = {k: v for layer in layers for k, v in mapping(layer).items() if v is not None}
    thinks = config.get("reasoning_tokens") or config.get("reasoning_effort")
    return None if thinks and "claude" in spec.model else config


def task_config(log: Log, scorer: str) -> Config:
    spec = log.spec
    options = next((one.options for one in spec.scorers or () if one.name == scorer), None)
    grader = (spec.model_roles or {}).get("grader")
    return {
        **{
            k: last_part(v) for k, v in (spec.task_args or {}).items() if _CHOOSES_DATA.fullmatch(k)
        },
        "version": spec.task_version,
        "dataset": last_part(mapping(log.eval.get("dataset")).get("name")),
        "grader": _as_one({"options": options, "model": grader}),
    }


def _endpoint(log: Log) -> str | None:
    """Inspect starts these two servers itself, with the named model, on any free port."""
    url = as_text(log.eval.get("model_base_url") or "")
    own = log.spec.model.startswith(("vllm/", "sglang/")) and url.startswith("http://localhost:")
    return None if own else url


def _as_one(config: dict[str, Any]) -> str:
    """One value, so that a default differs from a choice."""
    return as_text(found) if (found := settings_of(config)) else "default"
