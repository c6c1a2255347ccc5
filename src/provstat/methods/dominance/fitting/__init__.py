"""Maximum likelihood.

problem          patients made ready to fit
joint_fit        the iteration, for patients
standard_errors  from its end to a fit, with Hausman's test
scores           one pass over the patients: all that the next step needs
linear_model     the mixed model's algebra, for given sites
sites            the sites, and the probit terms that they stand for
joint_correction what sites miss when one patient has several binary outcomes
skew_correction  what sites miss when a provider has few events
summary_fit      the same model for a table of providers' results
choice           the first stage of residual inclusion
"""
