"""Published means of a skewed amount, such as cost, whose standard errors are estimates too.

A provider whose sample lacks the rare large amounts has both a low mean and a small error, so
weighting by errors favours low means. Logarithms remove most of that. What is left grows with the
relative error, which stands in for the unknown skewness of the mean.
"""

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.variation import normal_profile

_LUCK_SLOPE = 0.5  # of a log relative error on luck: 0 for gamma amounts, about 1 for lognormal
_DOUBT = 2.5  # an error of 10% may be 12.5%


def log_errors(values: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The errors of the values' logs at each provider's likely true value: the least and the most.

    The least suit a mild skew, and the most a long tail. The means cannot show which it is.
    """
    logs, relative = np.log(values), errors / values
    sds, means, _, heights = normal_profile(logs, relative**2)
    best = heights.argmax()
    luck = (logs - means[best]) * relative**2 / (relative**2 + sds[best] ** 2)
    relative = relative * np.exp(-_LUCK_SLOPE * luck)
    return relative, relative * (1 + _DOUBT * relative)
