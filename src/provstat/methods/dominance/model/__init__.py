"""What the fits share.

patients    the data, in blocks of whole providers
regressors  their terms, with many categories kept as codes
intervals   what an event, a count or a censored time says about its latent value
regression  starting values and provider effects, and the ridge penalty for separation
effects     Σ and the providers' posteriors
steps       how far the parameters move
estimates   what a fit returns, with robust standard errors
fixed_effects  slopes from within providers only, and Hausman's test
intercepts  the error of a binary outcome's intercept
"""
