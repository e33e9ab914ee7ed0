"""Small trees and a sparse logistic regression. Inputs lie along the first axis, and people along the second.

A tree has three levels, and node `n` has children `2n + 1` and `2n + 2`. A split is an input, a cut and a shift: a
person goes right when `bin - shift > cut` in bytes. Bin 0 is "not asked", which a shift of 1 wraps round to the right.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dolbom.compiling import compiled, inlined

Array = NDArray[Any]
DEPTH, SPLITS, NODES = 3, 7, 15
NO_CUT = 255


@compiled
def regress(x: Array, y: Array, weight: Array, lasso: float, ridge: float) -> tuple[Array, Array]:
    """Weights for centred `x` with the bias last, and the logits. Coordinate descent within Newton's method."""
    inputs, count = x.shape
    weights, z = np.zeros(inputs + 1, np.float32), np.zeros(count, np.float32)
    share = ((y * weight).sum() + 0.5) / (weight.sum() + 1)
    weights[-1] = np.log(share / (1 - share))
    z += weights[-1]
    for _ in range(6):
        chance = np.reciprocal(np.float32(1) + np.exp(-z))
        # The floor keeps a step short where a rare programme makes the curvature nearly nothing.
        curve = (weight * np.maximum(chance * (1 - chance), 0.01)).astype(np.float32)
        slope = (weight * (y - chance)).astype(np.float32)
        for sweep in range(3):
            for f in range(inputs):
                if sweep > 0 and weights[f] == 0:
                    continue
                pull, stiffness = _moments(x[f], slope, curve)
                free = pull + stiffness * weights[f]
                new = np.sign(free) * max(abs(free) - lasso * np.sqrt(stiffness + 1), 0.0) / (stiffness + ridge)
                step = np.float32(new - weights[f])
                if step != 0:
                    weights[f] += step
                    for i in range(count):
                        z[i] += step * x[f, i]
                        slope[i] -= step * x[f, i] * curve[i]
            step = np.float32(slope.sum() / (curve.sum() + 1))
            weights[-1] += step
            z += step
            slope -= step * curve
    return weights, z


def _moments_of(x: Array, slope: Array, curve: Array) -> tuple[np.float32, np.float32]:
    pull = stiffness = np.float32(0)
    for i in range(len(x)):
        pull += x[i] * slope[i]
        stiffness += x[i] * x[i] * curve[i]
    return pull, stiffness


_moments = compiled(_moments_of, fastmath=True)


@compiled
def _best_cut(sums: Array, ridge: float) -> tuple[float, int, int]:
    """The gain, cut and shift that best part one node's sums of slope and curvature by bin."""
    slope = curve = 0.0
    for b in range(len(sums)):
        slope, curve = slope + sums[b, 0], curve + sums[b, 1]
    best, whole = (0.0, NO_CUT, 0), slope**2 / (curve + ridge)
    for shift in range(2 if sums[0, 1] > 0 else 1):
        left_slope = left_curve = 0.0
        for b in range(shift, len(sums) - 1):
            left_slope, left_curve = left_slope + sums[b, 0], left_curve + sums[b, 1]
            if min(left_curve, curve - left_curve) >= 0.5:
                gain = left_slope**2 / (left_curve + ridge) + (slope - left_slope) ** 2 / (curve - left_curve + ridge)
                if gain - whole > best[0]:
                    # A blank that was never seen here goes with the majority.
                    side = shift if sums[0, 1] > 0 or b == 0 else int(left_curve < curve / 2)
                    best = (gain - whole, b - side, side)
    return best


@compiled
def _add_tree(bins: Array, split: Array, value: Array, z: Array) -> None:
    """Every split is tried on everyone, which has no branches and so takes many people in one instruction."""
    b0, b1, b2, b3 = bins[split[0, 0]], bins[split[1, 0]], bins[split[2, 0]], bins[split[3, 0]]
    b4, b5, b6 = bins[split[4, 0]], bins[split[5, 0]], bins[split[6, 0]]
    s0, s1, s2, s3 = _rule(split[0]), _rule(split[1]), _rule(split[2]), _rule(split[3])
    s4, s5, s6 = _rule(split[4]), _rule(split[5]), _rule(split[6])
    v7, v8, v9, v10, v11, v12, v13, v14 = value[SPLITS:]
    for i in range(len(z)):
        n3, n4 = v8 if _right(b3[i], s3) else v7, v10 if _right(b4[i], s4) else v9
        n5, n6 = v12 if _right(b5[i], s5) else v11, v14 if _right(b6[i], s6) else v13
        n1, n2 = n4 if _right(b1[i], s1) else n3, n6 if _right(b2[i], s2) else n5
        z[i] += n2 if _right(b0[i], s0) else n1


@inlined
def _rule(split: Array) -> tuple[np.uint8, np.uint8]:
    return np.uint8(split[1]), np.uint8(split[2])


@inlined
def _right(bin_: np.uint8, rule: tuple[np.uint8, np.uint8]) -> Any:
    return np.uint8(bin_ - rule[1]) > rule[0]


@compiled
def grow(
    bins: Array,
    y: Array,
    weight: Array,
    z: Array,
    rounds: int,
    rate: float,
    ridge: float,
    least_gain: float,
    tried: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Boost the logits `z`, trying a share `tried` of the inputs at each level. Gives splits and node values."""
    inputs, count = bins.shape
    splits, values = np.zeros((rounds, SPLITS, 3), np.int32), np.zeros((rounds, NODES), np.float32)
    splits[:, :, 1] = NO_CUT
    widths = [bins[f].max() + 1 for f in range(inputs)]
    rows, pulls, sums = np.empty(count, np.uint32), np.empty((count, 2), np.float32), np.empty((4, 256, 2), np.float32)
    for t in range(rounds):
        # People who are already well predicted are seldom drawn, and count for more when they are.
        drawn = 0
        for i in range(count):
            chance = 1 / (1 + np.exp(-z[i]))
            slope, curve = y[i] - chance, chance * (1 - chance)
            share = min(1.0, 3 * np.sqrt(slope**2 + 0.2 * curve))
            if rng.random() < share:
                rows[drawn], pulls[drawn, 0], pulls[drawn, 1] = i, weight[i] * slope / share, weight[i] * curve / share
                drawn += 1
        node = np.zeros(drawn, np.uint8)
        for level in range(DEPTH):
            first, gains = 2**level - 1, np.full(2**level, least_gain)
            for f in range(inputs):
                if widths[f] < 2 or rng.random() > tried:
                    continue
                sums[:, : widths[f]], column = 0, bins[f]
                for k in range(drawn):
                    b = column[rows[k]]
                    sums[node[k], b, 0] += pulls[k, 0]
                    sums[node[k], b, 1] += pulls[k, 1]
                for n in range(2**level):
                    gain, cut, shift = _best_cut(sums[n, : widths[f]], ridge)
                    if gain > gains[n]:
                        gains[n], splits[t, first + n] = gain, (f, cut, shift)
            for k in range(drawn):
                split = splits[t, first + node[k]]
                node[k] = 2 * node[k] + _right(bins[split[0], rows[k]], _rule(split))
        totals = np.zeros((NODES, 2))
        for k in range(drawn):
            totals[SPLITS + node[k], 0] += pulls[k, 0]
            totals[SPLITS + node[k], 1] += pulls[k, 1]
        values[t] = rate * totals[:, 0] / (totals[:, 1] + ridge)
        for n in range(SPLITS - 1, -1, -1):
            left, right = totals[2 * n + 1, 1], totals[2 * n + 2, 1]
            totals[n, 1] = left + right
            values[t, n] = (left * values[t, 2 * n + 1] + right * values[t, 2 * n + 2]) / max(left + right, 1e-30)
        _add_tree(bins, splits[t], values[t], z)
    return splits, values


@compiled
def add_weighted(x: Array, weights: Array, z: Array) -> None:
    """`weights @ x`, in one order. BLAS rounds by a person's place among the rows, and so would part equal people."""
    for p in range(len(weights)):
        for f in range(len(x)):
            weight = weights[p, f]
            if weight != 0:
                for i in range(x.shape[1]):
                    z[p, i] += weight * x[f, i]


@compiled
def add_forests(bins: Array, splits: Array, values: Array, z: Array) -> None:
    """Add to each row of logits its own forest."""
    for p in range(len(z)):
        for t in range(splits.shape[1]):
            _add_tree(bins, splits[p, t], values[p, t], z[p])


@compiled
def add_paths(bins: Array, splits: Array, values: Array, forests: Array, effects: Array) -> None:
    """Credit each input with the steps in value that its splits take. Here `bins` and `effects` have a row a person."""
    for i in np.argsort(forests):
        split, value = splits[forests[i]], values[forests[i]]
        for t in range(len(split)):
            n = 0
            for _ in range(DEPTH):
                f = split[t, n, 0]
                child = 2 * n + 1 + _right(bins[i, f], (np.uint8(split[t, n, 1]), np.uint8(split[t, n, 2])))
                effects[i, f] += value[t, child] - value[t, n]
                n = child
