"""From a fit to what is reported.

standards             the benchmark, and outcomes on their own scales
cones                 the normal integral behind every probability
probabilities         dominance, given the posteriors
sampling_correlation  providers' results that may share patients
uncertainty           the posterior of Σ itself
cautious              dominance, averaged over that posterior
shared_luck           intervals for outcomes that befall the same patients
limits                intervals for providers with no events
"""
