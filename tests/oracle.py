"""docs/methods.md written out plainly, for one pair of full tables of items x runs.

It shares no code with limen. The run component comes from the analysis of variance, tails from
scipy.stats, and the sign-flip test from listing the signs.
"""

import math
from collections import Counter

import numpy as np
from scipy import stats


def run_component(y):
    """Its estimate, the runs' own spread, their degrees of freedom, and whether it is plain."""
    n, k = y.shape
    if k < 2:
        return None
    between = n * y.mean(0).var(ddof=1)
    residual = ((y - y.mean(0) - y.mean(1, keepdims=True) + y.mean()) ** 2).sum()
    within = residual / (n - 1) / (k - 1)
    plain = between > within + 1e-12 and (
        within < 1e-12 or stats.chi2.sf((k - 1) * between / within, k - 1) < 0.05
    )
    return round((between - within) / (n * k), 15), between / (n * k), k - 1, plain


def with_runs(variance, df, components):
    positive = [one for one in components if one[0] > 0]
    if not positive:
        return variance, df
    total = variance + sum(one[0] for one in positive)
    denominator = variance**2 / df
    for estimate, spread, own_df, _ in positive:
        denominator += min(2 * estimate**2, (1 + 1 / own_df**2) * spread**2) / own_df
    return total, max(1, total**2 / denominator)


def student(gap, variance, df):
    if abs(gap) < 1e-12 or variance < 1e-20:
        return float(abs(gap) < 1e-12)
    return 2 * stats.t.sf(abs(gap) / math.sqrt(variance), df)


def sign_flip(differences, mid):
    ways = Counter({0: 1})
    for one in differences:
        before, ways = ways, Counter()
        for total, count in before.items():
            ways[round(total + one, 12)] += count
            ways[round(total - one, 12)] += count
    seen = abs(sum(differences))
    beyond = sum(count for total, count in ways.items() if total > seen + 1e-9)
    tied = sum(count for total, count in ways.items() if abs(total - seen) <= 1e-9)
    return min(1, (2 * beyond + (tied if mid else 2 * tied)) / ways.total())


def components_of(a, b):
    found = [one for one in (run_component(a), run_component(b)) if one]
    if len(found) == 1 and found[0][3]:
        # The single run carries the whole run variance, which is k times that of a mean of k.
        estimate, spread, df, plain = found[0]
        return [(estimate * (df + 2), spread * (df + 2), df, plain)]
    return found


def dealt_variance(a, b):
    """Of the gap, if each item's draws were dealt to the two sides at random."""
    inverse = 1 / a.shape[1] + 1 / b.shape[1]
    return sum(inverse * np.var([*x, *y], ddof=1) for x, y in zip(a, b, strict=True)) / len(a) ** 2


def claim(a, b, span=1.0, level=0.95):
    d = a.mean(1) - b.mean(1)
    n, gap, differing = len(d), round(d.mean(), 12), d[np.abs(d) > 1e-12]
    of_items, components = d.var(ddof=1) / n, components_of(a, b)
    variance, df = with_runs(of_items, n - 1, components)
    floor = 2.0 ** (1 - len(differing))
    if len(differing) <= 24:
        floor = max(floor, sign_flip(differing, mid=n >= 20))
    least_se = math.sqrt(dealt_variance(a, b)) if a.shape != b.shape else 0
    by_dealing = 2 * stats.norm.sf(abs(gap) / least_se) if least_se else 0
    floor = max(floor, by_dealing)
    p_items = min(1, max(floor, student(gap, of_items, n - 1)))
    p_value = max(p_items, student(gap, variance, df))

    t = stats.t.ppf((1 + level) / 2, df)
    r = d - gap
    skew = (r**3).sum() / (r**2).sum() / n if of_items > 1e-20 else 0
    shift = max(0, np.sign(gap) * skew * t**2 / 2)
    near = max(t * math.sqrt(variance), stats.norm.ppf((1 + level) / 2) * least_se)
    far = shift + math.hypot(shift, near)
    unseen = stats.chi2.ppf(level, 1) / (n + stats.chi2.ppf(level, 1))
    if p_value <= 1 - level:
        near = max(near, unseen * abs(gap))
    else:
        near, far = max(near, unseen * span, abs(gap)), max(far, unseen * span)
    lo, hi = (gap - near, gap + far) if gap >= 0 else (gap - far, gap + near)
    return {
        "delta": gap,
        "p_items": p_items,
        "p_value": p_value,
        "lo": max(lo, -span),
        "hi": min(hi, span),
        "df": df,
        "se_items": math.sqrt(of_items),
        "se_runs": math.sqrt(variance - of_items),
        **_these_items(a, b, gap, len(differing), components, by_dealing),
    }


def _these_items(a, b, gap, differing, components, by_dealing):
    fewest = min(a.shape[1], b.shape[1])
    if fewest < 2:
        return {"p_these_items": None, "se_draws": None}
    parts = [(row.var(ddof=1) / len(row), len(row) - 1) for row in (*a, *b)]
    total = sum(part for part, _ in parts)
    df = total**2 / sum(part**2 / own for part, own in parts) if total else 1e9
    p = student(gap, *with_runs(total / len(a) ** 2, df, components))
    floor = 2.0 ** (1 - fewest * differing)
    return {
        "p_these_items": min(1, max(p, floor, by_dealing)),
        "se_draws": math.sqrt(total) / len(a),
    }


def score_interval(y, graded):
    n, score = len(y), y.mean()
    variance, df = with_runs(y.mean(1).var(ddof=1) / n, n - 1, filter(None, [run_component(y)]))
    t = stats.t.ppf(0.975, df)
    if graded:
        return score - t * math.sqrt(variance), score + t * math.sqrt(variance)
    size = min(score * (1 - score) / variance if variance > 1e-18 else n, y.size)
    centre = (score * size + t**2 / 2) / (size + t**2)
    half = t * math.sqrt(centre * (1 - centre) / (size + t**2))
    return max(0, centre - half), min(1, centre + half)


def power(pilot, gap, items, runs, added_errors, graded=False):
    """Of a new evaluation, with the pilot's variances raised by so many standard errors."""
    noise, n, k = pilot.noise, pilot.n_items, stats.hmean([pilot.runs_a, pilot.runs_b])
    units = pilot.n_clusters or n
    draw = n * k * (noise.se_draws or 0) ** 2
    item = max(n * noise.se_items**2 - draw / k, (0 if graded else gap * (1 - gap)) - draw, 0)
    item += added_errors * (item + draw / k) * math.sqrt(2 / (units - 1))
    run = noise.runs_vary * k * noise.se_runs**2
    run *= 1 + added_errors * math.sqrt(2 / max(k - 1, 1))
    sampled = (item + draw / runs) / items, max(1, items * units / n - 1)
    tested = sampled
    if runs > 1:
        by_chance = 0.6
        if noise.se_draws and not noise.runs_vary:
            by_chance = max(0.6, (noise.se_runs / noise.se_draws) ** 2 * math.sqrt(k - 1))
        of_draws = draw / items / runs
        estimate = max(run / runs, by_chance * of_draws / math.sqrt(runs - 1))
        tested = with_runs(*sampled, [(estimate, of_draws + run / runs, 2 * (runs - 1), None)])
    df = 2 ** (math.floor(8 * math.log2(min(tested[1], 1024))) / 8)
    true = sampled[0] + run / runs
    critical = stats.t.isf(0.025 / pilot.n_pairs, df) * math.sqrt(max(tested[0], true))
    sd = math.sqrt(true + critical**2 / (2 * tested[1]))
    return stats.norm.sf((critical - gap) / sd) if sd else 1.0
