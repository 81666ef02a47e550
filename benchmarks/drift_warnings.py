"""How early drift is warned of, and how often a stable process is, on simulated deviations.

Every feature has a constant bias of up to 0.1 mm on each axis, Gaussian noise and a limit of
0.5 mm. One feature then drifts by 0.005 mm a panel, in a random direction.
"""

import argparse
import itertools

import numpy as np

from inspector.records.drift.samples import WINDOW
from inspector.records.drift.trends import heading_out

LIMIT_MM, BIAS_MM, RATE_MM = 0.5, 0.1, 0.005


def process(rng, panels, features, sigma_mm, axes):
    """Deviations of positions (two axes) or of diameters (one)."""
    values = rng.uniform(-BIAS_MM, BIAS_MM, (features, 2))
    values = values + rng.normal(0, sigma_mm, (panels, features, 2))
    values[..., axes:] = 0
    return values.astype(np.float32).view(np.complex64)[..., 0]


def first_warning(values, since=0):
    limits_mm = np.full(values.shape[1], LIMIT_MM)
    warned = np.zeros(values.shape[1], bool)
    for panel in range(since, len(values)):
        if heading_out(values[max(panel + 1 - WINDOW, 0) : panel + 1], limits_mm, warned):
            return panel
    return None


def lead(rng, history, sigma_mm):
    """Panels from the warning to the first reject, on a part of four holes."""
    axes = rng.choice([1, 2])
    values = process(rng, history + 200, 4, sigma_mm, axes)
    direction = np.exp(2j * np.pi * rng.random()) if axes == 2 else rng.choice([-1, 1])
    values[history:, 0] += direction * RATE_MM * np.arange(1, 201)
    first_reject = history + np.argmax(np.abs(values[history:, 0]) > LIMIT_MM)
    return first_reject - first_warning(values, history)


def warns_when_stable(rng, holes, sigma_mm):
    """Of the positions, the diameters or the pattern."""
    return any(
        first_warning(process(rng, 2000, features, sigma_mm, axes)) is not None
        for features, axes in [(holes, 2), (holes, 1), (1, 2)]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drifts", type=int, default=200, help="runs for each row")
    parser.add_argument("--stable", type=int, default=3, help="runs of 2,000 panels for each row")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    sigmas_mm = (0.02, 0.05, 0.08)
    print("noise mm  panels before  lead: least  p5  median  runs with 20 or more")
    for sigma_mm, history in itertools.product(sigmas_mm, (0, 30, 300)):
        leads = np.array([lead(rng, history, sigma_mm) for _ in range(options.drifts)])
        least, p5, median = np.percentile(leads, [0, 5, 50])
        print(
            f"{sigma_mm:8}  {history:13}  {least:11.0f} {p5:3.0f}  {median:6.0f}"
            f"  {np.mean(leads >= 20):20.1%}"
        )
    print("noise mm  holes  stable runs with a warning")
    for sigma_mm, holes in itertools.product(sigmas_mm, (4, 60)):
        false = sum(warns_when_stable(rng, holes, sigma_mm) for _ in range(options.stable))
        print(f"{sigma_mm:8}  {holes:5}  {false} of {options.stable}")


if __name__ == "__main__":
    main()
