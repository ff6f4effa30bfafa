"""The share of small faults in the statistics, the claims and the gate that the tests catch.

python -m benchmarks.mutation [stats claims diff gate] [--sample 100] [--seed 1] [--files NAME...]

A fault drops a term, or changes an operator, a comparison, a condition or a number. Constants
and decorated functions are included. Each is tried in a forked process, and no file is changed.
"""

import argparse
import ast
import os
import random
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest

from benchmarks.timing import print_header, print_row

SOURCE = Path(__file__).resolve().parents[1] / "src/limen"
CLAIMS = ("claims", "samples", "leaderboard", "latest", "planning", "findings", "decisions")
CLAIMS += ("control", "related", "pools")
DIFF = ("diff", "changes", "changed_items", "fixed", "obstacles", "usage")
AREAS = {
    "stats": (["stats/*.py"], "stats watch report diff gate/test_latest_runs.py"),
    "claims": ([f"analysis/{name}.py" for name in CLAIMS], "report stats gate diff"),
    "diff": (
        [*(f"analysis/{name}.py" for name in DIFF), "document/regression.py"],
        "diff gate/test_checks.py",
    ),
    "gate": (
        ["gate/*.py"],
        "gate diff report pages/test_ci.py punchmark/test_gate.py",
    ),
}
SWAPS = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In},
}
LIBRARIES = ("hypothesis.strategies", "polars", "scipy.optimize", "scipy.stats", "click.testing")
SECONDS, BYTES = 120, 8 * 2**30


def faults(node):
    """What could stand in place of an expression."""
    match node:
        case ast.BinOp(left, op, right) if type(op) in SWAPS:
            return [ast.BinOp(left, SWAPS[type(op)](), right), left]
        case ast.BoolOp(op, values):
            return [ast.BoolOp(SWAPS[type(op)](), values)]
        case ast.Compare(left, [op], rest) if type(op) in SWAPS:
            return [ast.Compare(left, [SWAPS[type(op)]()], rest)]
        case ast.UnaryOp(_, operand):
            return [operand]
        case ast.IfExp(_, body, otherwise):
            return [body, otherwise]
        case ast.Call(ast.Name("min" | "max") | ast.Attribute(_, "minimum" | "maximum"), [a, b]):
            return [a, b]
        case ast.Constant(bool(value)):
            return [ast.Constant(not value)]
        case ast.Constant(int(value) | float(value)):
            return [ast.Constant(value / 2 if value and type(value) is float else value + 1)]
    return []


def expressions(node):
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield child
                    yield from expressions(child)


def mutants(path):
    """Each as its file, a description and the whole changed source."""
    source = path.read_bytes()
    lines = source.splitlines(keepends=True)
    for node in expressions(ast.parse(source)):
        for fault in faults(node):
            start = len(b"".join(lines[: node.lineno - 1])) + node.col_offset
            end = len(b"".join(lines[: node.end_lineno - 1])) + node.end_col_offset
            new = ast.unparse(fault)
            told = f"{path.relative_to(SOURCE)}:{node.lineno}: {ast.unparse(node)}  ->  {new}"
            yield path, told, source[:start] + f"({new})".encode() + source[end:]


def run_tests(path, source, tests):
    """In a child, whose exit code is pytest's."""
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))  # a busy machine catches no fault
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    usual = SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda self, name: (
        compile(source, self.path, "exec") if self.path == str(path) else usual(self, name)
    )
    from hypothesis import Phase, settings

    settings.register_profile("default", phases=[Phase.explicit, Phase.generate])  # no shrinking
    settings.load_profile("default")
    places = [f"tests/{place}" for place in tests.split()]
    # Without plain asserts, pytest would load paired_test.py by itself, and without the fault.
    os._exit(pytest.main(["-xq", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", *places]))


def survivors(chosen, tests, workers):
    waiting, running = list(chosen), {}
    while waiting or running:
        while waiting and len(running) < workers:
            path, told, source = waiting.pop()
            running[os.fork() or run_tests(path, source, tests)] = told
        child, status = os.wait()
        told = running.pop(child)
        if status == 0:
            yield told


def main(asked):
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    for library in LIBRARIES:
        import_module(library)
    rows = []
    for area in asked.areas:
        patterns, tests = AREAS[area]
        tests = asked.tests or tests
        if not list(survivors([(None, "no fault", b"")], tests, 1)):
            sys.exit(f"The tests of {area} fail without any fault.")
        paths = sorted(path for pattern in patterns for path in SOURCE.glob(pattern))
        every = [
            m for path in paths if path.stem in (asked.files or [path.stem]) for m in mutants(path)
        ]
        broken = [(path, path.name, b"raise RuntimeError") for path in {m[0] for m in every}]
        if unreached := list(survivors(broken, tests, asked.workers)):
            sys.exit(f"No fault reaches the tests from {', '.join(unreached)}.")
        chosen = random.Random(asked.seed).sample(every, min(asked.sample, len(every)))
        caught = len(chosen)
        for told in survivors(chosen, tests, asked.workers):
            caught -= 1
            print("survived:", told, flush=True)
        rows.append((area, len(every), len(chosen), caught, f"{caught / len(chosen):.0%}"))
        print(rows[-1], file=sys.stderr)
    print_header("code", "faults", "tried", "caught", "score")
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", default=list(AREAS))
    parser.add_argument("--sample", type=int, default=100, help="faults tried in each area")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--files", nargs="+", help="only the modules with these names")
    parser.add_argument("--tests", help="these, under tests/, in place of each area's own")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    main(parser.parse_args())
