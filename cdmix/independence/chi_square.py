"""P-values from the chi-square distribution. They are logs, since a strong association's p-value underflows."""

import math

from cdmix.runtime.jit import inner

CASES_PER_FREEDOM = 5  # With fewer, a statistic is too far from chi-square to be tested.
_PRECISION = 1e-13


@inner
def log_tail(statistic: float, freedom: float) -> float:
    """log P(chi-square > statistic), which is the regularised upper incomplete gamma function Q(a, x)."""
    if statistic <= 0 or freedom == 0:
        return 0.0
    a, x = freedom / 2, statistic / 2
    if freedom == 1 and x < 500:
        return math.log(math.erfc(math.sqrt(x)))
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # The series for the lower tail.
        term = total = 1 / a
        while term > total * _PRECISION:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-total * math.exp(log_front))
    # Legendre's continued fraction, by Lentz's method.
    b = x + 1 - a
    c, d = math.inf, 1 / b
    fraction, step, change = d, 0, 0.0
    while abs(change - 1) > _PRECISION:
        step += 1
        numerator = step * (a - step)
        b += 2
        c, d = b + numerator / c, 1 / (b + numerator * d)
        change = c * d
        fraction *= change
    return log_front + math.log(fraction)


@inner
def simes(first: float, second: float, third: float) -> float:
    """Simes's combination of up to three log p-values. A test that was not made is infinite, and none gives NaN."""
    low, high = min(first, second, third), max(first, second, third)
    middle = max(min(first, second), min(max(first, second), third))
    tests = (low < math.inf) + (middle < math.inf) + (high < math.inf)
    return min(low + math.log(tests), middle + math.log(tests / 2), high) if tests else math.nan
