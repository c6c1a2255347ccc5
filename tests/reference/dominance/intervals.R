# Makes synthetic counts and censored times, and fits them with survival, lme4 and quadrature.
# Run `Rscript intervals.R` in this folder: it writes intervals.csv and intervals.json.
suppressMessages({library(survival); library(lme4)})
set.seed(8)
provider <- rep(1:30, sample(30:70, 30, TRUE))
n <- length(provider)
x <- round(rnorm(n) + rnorm(30, 0, 0.4)[provider], 2)
shared <- rnorm(n)
error <- function() 0.7 * shared + sqrt(0.51) * rnorm(n)
effect <- function(sd) rnorm(30, 0, sd)[provider]
time <- exp(0.5 + 0.3 * x + effect(0.35) + error())
end <- runif(n, 0.1, 1.5)
data <- data.frame(
  provider, x,
  visits = round(exp(-0.2 + 0.3 * x + effect(0.3) + 0.8 * error())),
  time = signif(pmin(time, end), 4), censored = 1 * (time > end),
  score = round(x + effect(0.5) + 2 * error(), 2),
  event = 1 * (-0.5 + 0.3 * x + effect(0.3) + error() > 0)
)
write.csv(data, "intervals.csv", row.names = FALSE, quote = FALSE)
data <- within(data, {
  low <- ifelse(visits == 0, -Inf, log(pmax(visits - 0.5, 0.5)))
  high <- log(visits + 0.5)
})
fits <- list()

# With no provider effects.
single <- function(fit) list(
  coefficients = coef(fit), sd = fit$scale, log_sd_variance = vcov(fit)[3, 3],
  drift = vcov(fit)[1:2, 3] / vcov(fit)[3, 3]
)
fits$survreg_visits <- single(survreg(
  Surv(ifelse(visits == 0, NA, low), high, type = "interval2") ~ x, data, dist = "gaussian"
))
fits$survreg_time <- single(survreg(Surv(time, 1 - censored) ~ x, data, dist = "lognormal"))

# With them, on a grid: intercept, slope, log patient SD, provider SD.
grid <- seq(-5, 5, 0.2)
by_grid <- function(heights, start) {
  deviance <- function(p) {
    sums <- rowsum(heights(outer(p[1] + p[2] * data$x, p[4] * grid, "+"), exp(p[3])), data$provider)
    top <- apply(sums, 1, max)
    -sum(top + log(exp(sums - top) %*% (0.2 * dnorm(grid))))
  }
  fit <- optim(start, deviance, method = "BFGS", hessian = TRUE, control = list(reltol = 1e-13))
  list(estimates = fit$par, errors = sqrt(diag(solve(fit$hessian))), log_likelihood = -fit$value)
}
visit_heights <- function(m, s) log(pmax(pnorm((data$high - m) / s) - pnorm((data$low - m) / s), 1e-300))
time_heights <- function(m, s) {
  z <- (log(data$time) - m) / s
  data$censored * pnorm(-z, log.p = TRUE) + (1 - data$censored) * (dnorm(z, log = TRUE) - log(s))
}
fits$grid_visits <- by_grid(visit_heights, c(-0.2, 0.3, -0.2, 0.3))
fits$grid_time <- by_grid(time_heights, c(0.5, 0.3, 0, 0.3))

# The time and the event together, on a grid in two dimensions. The last two are correlations.
coarse <- seq(-4, 4, 0.5)
first <- rep(coarse, each = length(coarse))
second <- rep(coarse, length(coarse))
steps <- 0.5 + c(-0.45308992, -0.26923466, 0, 0.26923466, 0.45308992)
shares <- c(0.11846344, 0.23931434, 0.28444444, 0.23931434, 0.11846344)
both_below <- function(a, b, r) {
  total <- pnorm(a) * pnorm(b)
  for (i in 1:5) {
    t <- r * steps[i]
    total <- total + shares[i] * r * exp(-(a^2 - 2 * t * a * b + b^2) / (2 - 2 * t^2)) / (2 * pi * sqrt(1 - t^2))
  }
  pmax(total, 1e-300)
}
joint <- function(p) {
  z <- (log(data$time) - outer(p[1] + p[2] * data$x, p[4] * first, "+")) / exp(p[3])
  own <- p[7] * (p[8] * first + sqrt(1 - p[8]^2) * second)
  sign <- 2 * data$event - 1
  m <- sign * outer(p[5] + p[6] * data$x, own, "+")
  r <- sign * p[9]
  cut <- data$censored == 1
  heights <- z
  heights[cut, ] <- log(both_below(-z[cut, ], m[cut, ], r[cut]))
  heights[!cut, ] <- dnorm(z[!cut, ], log = TRUE) - p[3] +
    pnorm((m[!cut, ] + r[!cut] * z[!cut, ]) / sqrt(1 - p[9]^2), log.p = TRUE)
  sums <- rowsum(heights, data$provider)
  top <- apply(sums, 1, max)
  -sum(top + log(exp(sums - top) %*% (0.25 * dnorm(first) * dnorm(second))))
}
limit <- c(3, 3, 1, 1, 3, 3, 1, 0.9, 0.8)
fit <- nlminb(
  c(fits$grid_time$estimates, -0.5, 0.3, 0.3, 0, 0.5), joint, lower = -limit, upper = limit,
  scale = c(12, 30, 30, 15, 15, 30, 15, 4, 25), control = list(rel.tol = 1e-8)
)
fits$joint <- list(estimates = fit$par, log_likelihood = -fit$objective)

# Fixed effects, and Hausman's test with the random-effects fit's patient variance in both.
fixed <- lm(score ~ 0 + factor(provider) + x, data)
random <- lmer(score ~ x + (1 | provider), data, REML = FALSE)
variance <- vcov(fixed)["x", "x"] * (sigma(random) / sigma(fixed))^2
fits$fixed <- list(
  slope = coef(fixed)["x"], error = sqrt(vcov(fixed)["x", "x"]),
  levels = coef(fixed)[1:30] + coef(fixed)["x"] * mean(data$x),
  hausman = (coef(fixed)["x"] - fixef(random)["x"])^2 / (variance - vcov(random)["x", "x"])
)
probit <- glm(event ~ 0 + factor(provider) + x, binomial("probit"), data)
fits$fixed_probit <- list(
  slope = coef(probit)["x"], error = sqrt(vcov(probit)["x", "x"]),
  rates = sapply(1:30, function(j) mean(pnorm(coef(probit)[j] + coef(probit)["x"] * data$x)))
)

smooth <- lowess(data$x, data$score, f = 0.5, iter = 0, delta = 0)
fits$lowess <- list(smooth = smooth$y[match(c(-1, 0, 0.5, 1), smooth$x)])

pairs <- function(x) paste0("{", paste0('"', names(x), '": ', x, collapse = ",\n"), "}")
numbers <- function(x) paste0("[", paste(signif(x, 10), collapse = ", "), "]")
writeLines(pairs(sapply(fits, function(fit) pairs(sapply(fit, numbers)))), "intervals.json")
