"""How many prompts it takes to catch 5-bit rounding, beside a Hamming-kernel MMD.

The baseline follows the model equality test of Gao, Liang and Guestrin: the kernel counts the
positions at which two responses to one prompt have the same character. Both tests see the same
prompts and draws, at the same false-alarm rate.

python -m benchmarks.compare_prompts [SUSPECT]
"""

import sys

import numpy as np

from benchmarks.compare_data import DEFAULTS, grids, quantised_path
from benchmarks.timing import print_header, print_row
from limen.core.streams import Stream
from limen.stats.arrays import splits_of

LENGTH = 50  # on whole responses the baseline is weaker, since late positions only add noise
TRIALS, RELABELLINGS = 200, 1999
PROMPTS = (20, 32, 40, 48, 60, 72, 88, 100, 140, 200, 260, 320, 400, 500)


def hamming_kernels(texts, codes):
    """For each prompt, the kernel between its responses, cut or padded to one length."""
    padded = np.array([list(map(ord, text[:LENGTH].ljust(LENGTH, "\0"))) for text in texts])[codes]
    return (padded[:, :, None] == padded[:, None]).sum(axis=-1)


def mmd_by_split(kernels):
    """Prompts by ways to halve their draws. The first way is the true one, mirrored."""
    signs = np.where(splits_of(kernels.shape[1], kernels.shape[1] // 2, 512), 1, -1)
    return np.einsum("si,pij,sj->ps", signs, kernels, signs)


def mmd_alarms(by_split, stream):
    chosen = stream.integers(by_split.shape[1], (len(by_split), RELABELLINGS))
    null = np.take_along_axis(by_split, chosen, axis=1).sum(axis=0)
    return (1 + (null >= by_split[:, 0].sum()).sum()) / (RELABELLINGS + 1) <= DEFAULTS.far


def prompts_for_80_percent(curve):
    """Interpolated between the sizes tried; None if none of them is enough."""
    before = (0, 0.0)
    for size, power in curve:
        if power >= 0.8:
            return before[0] + (size - before[0]) * (0.8 - before[1]) / (power - before[1])
        before = size, power
    return None


def main(suspect="5bit"):
    data = grids(quantised_path("reference"), quantised_path(suspect))
    answers = data.responses.signals[0]
    by_split = mmd_by_split(hamming_kernels(answers.texts, answers.codes[np.hstack(data.codes)]))
    ours, theirs = [], []
    print_header("prompts", "compare", "Hamming MMD", "Hamming MMD, prompts drawn with replacement")
    for size in PROMPTS:
        found = []
        for trial in range(TRIALS):
            stream = Stream("prompts", size, trial)
            again = mmd_alarms(by_split[stream.integers(len(by_split), size)], stream)
            if size > len(by_split):  # only resampling reaches past the archive
                found.append((np.nan, np.nan, again))
                continue
            rows = stream.permutations(len(by_split))[:size]
            caught = data.alarms(*data.codes, rows) if size <= 100 else np.nan
            found.append((caught, mmd_alarms(by_split[rows], stream), again))
        powers = np.mean(found, axis=0)
        print_row(size, *("" if np.isnan(power) else f"{power:.2f}" for power in powers))
        ours.append((size, powers[0]))
        theirs.append((size, powers[2]))
    needed = [prompts_for_80_percent(curve) for curve in (ours, theirs)]
    print("\nPrompts for 80% power:", " against ".join(f"{n:.0f}" if n else "more" for n in needed))


if __name__ == "__main__":
    main(*sys.argv[1:])
