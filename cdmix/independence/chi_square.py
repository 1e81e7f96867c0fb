"""The upper tail of the chi-square distribution, in logs, since a strong association's p-value underflows."""

import math

from cdmix.runtime.jit import inner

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
