"""What people call their columns, files and models. Each pattern is for a whole `word`."""

import re
from functools import lru_cache

from limen.document.metric_names import higher_by_name


@lru_cache(4096)
def words(name: str) -> str:
    """`isCorrect`, `Is correct?` and `is.correct` are all `is_correct`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200]).lower()
    return "_".join(re.findall(r"[^\W_]+", spaced))


def named(pattern: str, name: str) -> bool:
    """A nested field, such as `meta.model`, answers to its whole name or to its last part."""
    last = re.split(r"\.(?!\d)", name)[-1]
    return any(re.fullmatch(pattern, words(one)) for one in (name, last))


MODEL = r"(model|llm)(_?(name|id|slug|key))?|system(_name|_id)?|engine|checkpoint"
TASK = r"(data_?set|benchmark)(_name|_id)?|task_name|eval_name"
_THING = (
    r"(question|example|sample|instance|problem|doc|item|task|test|case|test_?case|query|prompt"
    r"|scenario|conversation|custom)"
)
IDS = (
    rf"{_THING}_?(id|uid|idx|index|no|num|number|key)|q_?id|pid|item",
    r"id|uid|uuid|idx|index|key|unique_id|test_name|case_name",
    r"(?!.*(model|run|draw|job|eval|log|output|response|request|trace|span|user|session|judge"
    r"|answer|label|trial|experiment|batch|config|dataset|category|template|variant|gold|pred"
    r"|correct|choice|seed|worker|annotator|rater))\w+_u?id|(data|row|record|entry)_?(idx|index)",
)
"""In order of preference."""
QUESTIONS = (
    r"question(_text)?|user_input|query|problem|user_query",
    r"inputs?|prompt|instruction|input_text|test_case|example|sample|instance|case|test"
    r"|(\w+_)?(path|file|filename)",
)
TARGET = (
    r"target|reference|gold|ground_truths?|expected|ideal"
    r"|(gold|ref|reference|expected|correct|true)_(answer|output|label)"
)
RESPONSES = (
    r"response|completion|(model|llm|raw|actual|generated)_(response|output|answer|text)"
    r"|generation|response_text",
    r"output|prediction",
)
LOGPROBS = r"(token_)?log_?probs?"
VERDICTS = r"(is_|was_|answer_)?(correct|pass|passed|resolved|solved)|true_false|pass_fail|verdict"
GRADES = r"(\w+_)?(verdict|grade|rating|outcome|judge?ment|result|correct|correctness|passed)"
"""Their values may be words."""
LABELS = r"(\w+_)?(annotation|assessment|decision|eval(uation)?|status)(_\d+)?|\w+_(label|class)"
"""Their words may be grades, or may not."""
RAGAS_METRIC = (
    r"faithful\w*|(answer|response)_(relevanc[ey]|correctness|similarity|accuracy)|\w*context_"
    r"(precision|recall|entity_recall|relevanc[ey]|utilization)\w*|semantic_similarity|nv_\w+"
    r"|noise_sensitivity\w*|factual_correctness\w*"
)
_METRIC = (
    rf"{RAGAS_METRIC}|(\w+_)?(scores?|similarity|relevanc[ey]|match|ndcg|mrr|meteor|bertscore|comet)"
    r"|score_\w+|(is_)?success(ful)?|coherence|fluency|helpfulness|groundedness|consistency"
    r"|completeness|conciseness|clarity|quality|safety|harmfulness|hallucination|bias|win|value"
)
USAGE = (
    r"(\w+_)?(tokens?|cost|price|usd|time|latency|duration|seconds|secs?|ms|elapsed|runtime|length"
    r"|len|chars|words|memory|confidence|logprobs?|ttft)(_\w+)?"
)
"""Measured at each draw, and no grade unless the user says so."""
TOTALS = (
    r"n|count|total|(n|num|total)_(samples|items|examples|questions|correct|cases)|std_?err|stddev"
    r"|\w+_stderr|ci_\w+"
)
RUN = (
    r"(run|epoch|seed|trial|rep|repeat|repetition|replicate|attempt|iteration|iter|rollout|draw"
    r"|try|rerun|batch|job|random_seed)(_?(id|idx|index|no|num|number|name))?"
    r"|(sample|generation|completion)(_?(id|idx|index|no|num|number))?"
)
INDEX = r"unnamed_\d+"
"""As pandas writes its index."""
TIMES = (
    r"(\w+_)?(timestamp|datetime|date_time)(_\w+)?|collected_at"
    r"|(created|collected|started|requested|recorded|logged|run|ran|sent|generated|evaluated"
    r"|finished|completed)(_at|_on|_utc)?",
    r"((run|eval|probe|test|request|collection|created|start|log)_)?(date|day|night)(_utc)?|dt",
    r"(\w+_)?(time|ts|tstamp)(_utc|_s|_ms)?|when|epoch(_s|_ms|_seconds)?|unix(time)?",
)
"""Columns that may say when a row of a series was collected, in order of preference."""
SERVED = (
    r"(served|response|resolved)_(model|version)(_name|_id)?|served|snapshot|system_fingerprint"
)
WHEN = r"(\w+_)?(date|day|time|timestamp|tstamp|ts|at)"
OF_A_TASK = (
    rf"{TASK}|task|(subject|category|subset|split|suite|language|lang|domain|topic|section|subtask"
    r"|(data_?set|data|task)_version|(data_?set|data)_split|exam|source|test_set|eval_set)(_name)?"
)
OF_DATA = r"(data_?set_|data_)?(split|subset)|(test|eval)_set|(data_?set|data|task)_version"
OF_AN_ITEM = r"(turn|sub_?question|part|hop)(_?(id|idx|index|no|num|number))?"
OF_A_SYSTEM = (
    r"temp|temperature|top_[pk]|max_(new_)?tokens|(\w+_)?(variant|template|mode|strategy|method"
    r"|config|configuration|setting|condition|effort|shots?|fewshot|retriever|pipeline|approach"
    r"|arm|agent|provider|backend|hardware|quantization|quant|persona|experiment|version|scaffold)"
    r"(_?(name|id|type))?|prompt_(id|name|type|style)|system_prompt|cot|chunk_size|embedding_model"
)
METRIC_NAME = r"(metric|criterion|criteria|aspect|dimension|measure|scorer)(_name)?"
GRADER = r"(judge|grader|evaluator|rater|annotator)(_?(model|name|id))?"
FACTORS = {
    "task": OF_A_TASK,
    "item_id": OF_AN_ITEM,
    "model": OF_A_SYSTEM,
    "metric": METRIC_NAME,
    "grader": GRADER,
}
"""Columns that may tell apart the rows of one item, by what each then belongs to."""
_ABOUT_THE_ITEM = (
    r"(\w+_)?(answer|label|class|option|choice|difficulty|level|year|weight|rank|order|position"
    r"|mean|avg|average|sum|diff|difference|delta|gap|std|winner|id|idx|index|human|error|steps?"
    r"|turns|status|code|threshold)(_\w)?|(n|num|is|has)_\w+|unnamed_\d+|"
)
_FAMILIES = (
    r"gpt|chatgpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|sonnet|opus|haiku"
    r"|falcon|vicuna|davinci|olmo|kimi|glm|pythia|openai|anthropic|bard|palm|phi|o[134]|t5|bert"
)
_A_MODEL = (
    rf"(\w+_)?(({_FAMILIES})(\d\w*)?|mod[eè]l+[eo]?\d*|llm\d*|system\d*|baseline|candidate|cand"
    r"|base|ours|control|treatment|champion|challenger|finetuned|tuned|sft|dpo|\d+b|v\d+)(_\w+)?"
    r"|old|new|before|after|prod"
)
BENCHMARK = (
    r"(?i)(?<![a-z0-9])(gsm8k|mmlu(?:[-_]pro)?|math(?:[-_]?500)?|human_?eval|mbpp|hellaswag|gpqa"
    r"|arc(?:[-_](?:easy|challenge))?|truthful_?qa|winogrande|bbh|ifeval|squad|trivia_?qa|boolq"
    r"|piqa|aime(?:[-_]?\d+)?|hotpot_?qa|simple_?qa|mt[-_]bench|swe[-_]?bench)(?![a-z0-9])"
)
"""To search for. Only the best known: other tasks are told apart by their items."""


def factor_of(name: str) -> str | None:
    return next((kind for kind, pattern in FACTORS.items() if named(pattern, name)), None)


def is_metric(name: str) -> bool:
    if re.search(r"(?i)(^|[._])(scores?|metrics|grades)\.", name) and not is_no_score(name):
        return True
    if named(USAGE, name) or named(r"\w*(answer|option|choice|gold|max|human|errors?)", name):
        return named(_METRIC, name) and not named(USAGE, name)
    if named(r"(gold|max|human|expected|true|correct_(answer|option|choice))_\w+", name):
        return False
    return named(f"{_METRIC}|{GRADES}|{VERDICTS}", name) or higher_by_name(name) is not None


def is_no_score(name: str) -> bool:
    """Its values may be numbers, and yet say nothing of how a response went."""
    others = "|".join((USAGE, TOTALS, RUN, WHEN, TARGET, _ABOUT_THE_ITEM, *RESPONSES, *IDS[:2]))
    return named(others, name) or (factor_of(name) is not None and not is_model(name))


def is_of_a_judge(name: str) -> bool:
    """Or of any other helper, as `judge.temperature` is."""
    return re.search(r"(?i)judge|grader|evaluator|scorer|retriev", name) is not None


def is_model(name: str) -> bool:
    if re.search(r"(^|_)(guard|judge|grader)\d*(_|$)", words(name)):
        return False
    return bool(re.fullmatch(_A_MODEL, words(name)) or re.fullmatch(r"[\w.-]+/[\w.:-]*\d\S*", name))
