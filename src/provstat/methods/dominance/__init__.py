"""Gutacker and Street's joint multilevel model, and the chance of being better on every outcome.

For patient i of provider j, the K latent outcomes are

    y*ᵢ = B xᵢ + θⱼ + εᵢ,    θⱼ ~ N(0, Σ),    εᵢ ~ N(0, Ω).

A continuous outcome is seen as it is. A binary one is an event when its latent value is positive,
and its entry on the diagonal of Ω is 1. A count or a censored time puts its latent value, a
logarithm, in an interval.

The fit replaces each of these observations by a normal one that carries the same information (a
"site" of expectation propagation). What is left is a linear mixed model, which has closed forms.

    algebra/    small matrices and normal distributions
    model/      the data, the parameters and the provider level, which both fits share
    fitting/    the fits to patients, to providers' results and to patients' choices
    inference/  from a fit to means, rates and the chances of dominance

Arrays put outcomes first and patients or providers last: vectors are (K, n), matrices (K, K, n).
"""
