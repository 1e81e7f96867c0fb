"""Given the slopes, choosing the differences between regimes that pay their price."""

import math

from cdmix.counting.moments import Moments
from cdmix.runtime.jit import inner, word
from cdmix.scores.gaussian.algebra import RIDGE, factorise
from cdmix.scores.gaussian.least_squares import Regression
from cdmix.scores.gaussian.shifts import COMMON, CUT, LEFT_OUT, NEVER, OWN_SLOPES, OWN_VARIANCE, Parts


@inner
def score_apart(fit: Regression, parts: Parts, part: int, size: int, earlier: int) -> None:
    cases, price, factor, last = parts.cases[part], parts.price[part], fit.factor, size - 1
    fit.apart[part], fit.way[part] = -NEVER, CUT
    if price[CUT] == NEVER or parts.first_state[part] == LEFT_OUT:
        return
    sloped = price[OWN_SLOPES] < NEVER and cases >= 3 * (size + 1) and last > earlier
    used = last if sloped else earlier
    for i in range(used + 1):
        for j in range(i + 1):
            factor[i, j] = fit.products[part, i if i < used else last, j if j < used else last] / cases
        factor[i, i] += RIDGE
    factorise(factor, used + 1)
    variance = factor[used, used] ** 2
    for j in range(earlier, used):
        variance += factor[used, j] ** 2
    fit.apart[part] = -cases / 2 * math.log(variance) - price[CUT]
    if sloped:
        own = -cases * math.log(factor[used, used]) - price[OWN_VARIANCE] - (last - earlier) * price[OWN_SLOPES]
        if own > fit.apart[part]:
            fit.apart[part], fit.way[part] = own, OWN_SLOPES


@inner
def choose_means(fit: Regression, moments: Moments, parts: Parts, size: int, cases: float, unfitted: bool) -> bool:
    """Give or take away intercepts, the clearest first. Leaves residuals as from the batch's. Says if any changed."""
    residual, precision, own, changed = fit.residual, fit.weighted, fit.own_mean, False
    variance = fit.factor[size - 1, size - 1] ** 2
    for regime in range(len(own)):
        residual[regime] = 0
    for i in range(size):
        for regime in range(len(own)):
            residual[regime] += fit.direction[i] * fit.centred[i, regime]
    for regime in range(len(own)):
        precision[regime] = moments.cases[regime] * fit.weight[parts.part_of[regime]] / variance
        if parts.mean_price[regime] == 0:
            precision[regime] = 0
        elif (unfitted or own[regime]) and precision[regime] * residual[regime] ** 2 > 2:
            # The slopes were not fitted to this mean, and their error adds to its own.
            precision[regime] = 1 / (1 / precision[regime] + variance * _leverage(fit, size - 1, regime) / cases)
    for batch in range(len(moments.batch_start) - 1):
        first, last = moments.batch_start[batch], moments.batch_start[batch + 1]
        for _ in range(2 * (last - first) + 1):
            total, centre = 1e-300, 0.0
            for regime in range(first, last):
                total += precision[regime] * (not own[regime])
                centre += precision[regime] * (not own[regime]) * residual[regime]
            centre /= total
            best, chosen = 1e-6, -1
            for regime in range(first, last):
                sign = -1 if own[regime] else 1
                others = total - sign * precision[regime]
                misfit = precision[regime] * (residual[regime] - centre) ** 2 * total / 2
                gain = sign * (misfit - parts.mean_price[regime] * others)
                if gain > best * others and precision[regime] > 0 and others > 1e-9 * total:
                    best, chosen = gain / others + 1e-6, regime
            if chosen < 0:
                break
            own[chosen], changed = not own[chosen], True
        for regime in range(first, last):
            residual[regime] -= centre
    return changed


@inner
def _leverage(fit: Regression, slopes: int, regime: int) -> float:
    total = 0.0
    for i in range(slopes):
        rest = fit.centred[i, regime]
        for j in range(i):
            rest -= fit.factor[i, j] * fit.scratch[j]
        fit.scratch[i] = rest / fit.factor[i, i]
        total += fit.scratch[i] ** 2
    return total


@inner
def choose_states(fit: Regression, moments: Moments, parts: Parts, size: int) -> bool:
    """Move parts in and out of the common variance, the clearest first, and weigh them. Says if anything changed."""
    squares, state, count, changed = fit.squares, fit.state, parts.used[0], False
    for part in range(count):
        total = 0.0
        for i in range(size):
            across = fit.products[part, i, i] * fit.direction[i]
            for j in range(i):
                across += 2 * fit.products[part, i, j] * fit.direction[j]
            total += across * fit.direction[i]
        squares[part] = max(total, 0.0) + RIDGE * parts.cases[part]
    for regime in range(len(moments.cases)):
        if not fit.own_mean[regime]:
            squares[parts.part_of[regime]] += moments.cases[regime] * fit.residual[regime] ** 2
    for _ in range(2 * count + 1):
        pooled, cases, freedom = 0.0, 0.0, 0.0
        for part in range(count):
            if state[part] == COMMON:
                pooled, cases, freedom = (
                    pooled + squares[part],
                    cases + parts.cases[part],
                    freedom + parts.freedom[part],
                )
        if cases == 0:
            return False
        best, chosen, now = 1e-6, -1, _fitted(pooled, cases)
        for part in range(count):
            sign = 1 if state[part] == COMMON else -1
            others = cases - sign * parts.cases[part]
            can_move = sign < 0 or freedom - parts.freedom[part] >= size  # Or the rest could be fitted exactly.
            if state[part] != LEFT_OUT and parts.price[part, OWN_VARIANCE] < NEVER and can_move:
                gain = _fitted(pooled - sign * squares[part], others) - now + sign * _best_alone(fit, parts, part)[0]
                if gain > best:
                    best, chosen = gain + 1e-6, part
        if chosen < 0:
            break
        state[chosen], changed = OWN_VARIANCE if state[chosen] == COMMON else COMMON, True
    for part in range(count):
        if COMMON < state[part] < LEFT_OUT:
            before, state[part] = state[part], _best_alone(fit, parts, part)[1]
            changed |= state[part] != before or before == OWN_VARIANCE
            if state[part] != OWN_VARIANCE:
                fit.own_mean[parts.regime[part]] = True
        own = pooled / cases * parts.cases[part] / squares[part] if state[part] == OWN_VARIANCE else 0.0
        fit.weight[part] = 1.0 if state[part] == COMMON else own
    return changed


@inner
def _best_alone(fit: Regression, parts: Parts, part: int) -> tuple[float, int]:
    """The part's best log score outside the common variance, and the state that has it."""
    sharing = _fitted(fit.squares[part], parts.cases[part]) - parts.price[part, OWN_VARIANCE]
    regime, apart = parts.regime[part], fit.apart[part]
    if regime >= 0 and not fit.own_mean[regime]:
        apart -= parts.mean_price[regime]
    return (apart, fit.way[part]) if apart > sharing + 1e-6 else (sharing, word(OWN_VARIANCE))


@inner
def _fitted(squares: float, cases: float) -> float:
    return -cases / 2 * math.log(max(squares / cases, RIDGE))
