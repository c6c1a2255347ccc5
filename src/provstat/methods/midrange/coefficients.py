"""95% intervals of the case-mix coefficients."""

import numpy as np
from scipy.special import stdtrit

from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.posterior import plausible_sds
from provstat.methods.midrange.rows import Rows
from provstat.methods.midrange.variation import Variation


def coefficient_limits(rows: Rows, fit: Variation, values: Floats, variances: Floats) -> Floats:
    """(2, 1 + terms). `values` and `variances` stand for each provider's own likelihood.

    A term that is fixed for each provider rests on as many observations as there are providers,
    and on the SD between them. So it has Student's interval, or if that is narrower, one from its
    squared error averaged over the plausible SDs.
    """
    between, design = rows.provider_terms, rows.provider_design

    def squared_error(sd: float) -> Floats:
        weighted = design / (sd**2 + variances)
        covariance = np.linalg.inv(weighted @ design.T)
        shift = covariance @ (weighted @ (values - fit.mean))
        return np.asarray(covariance + np.outer(shift, shift))

    sds = plausible_sds(fit, variances)
    prior = sds / (sds**2 + np.median(variances))  # Jeffreys's, were the variances equal
    plausible = np.average([squared_error(sd) for sd in sds], axis=0, weights=prior)
    added = np.zeros((len(between), len(between)))
    added[np.ix_(between, between)] = plausible - squared_error(fit.sd)
    errors = fit.coefficient_errors
    averaged = np.sqrt(errors**2 + rows.variances_in_given_units(added).clip(0))
    within = np.inf if np.isnan(fit.patient_sd) else len(rows.provider) - rows.providers
    within = max(within - (~between).sum(), 1)
    student = stdtrit(np.where(between, rows.providers - between.sum(), within), 0.975)
    reach = np.maximum(student * errors, Z_95 * averaged)
    return np.asarray(fit.coefficients + np.outer([-1, 1], reach))
