# Prints the coefficients and then the least CPU time of three fits, on one thread.
library(fixest)
patients <- read.csv(commandArgs(TRUE)[1])
terms <- paste(setdiff(names(patients), c("provider", "died")), collapse = " + ")
model <- as.formula(paste("died ~", terms, "| provider"))
seconds <- Inf
for (run in 1:3) {
  used <- system.time(fit <- feglm(model, patients, "logit", nthreads = 1, notes = FALSE))
  seconds <- min(seconds, used[["user.self"]] + used[["sys.self"]])
}
cat(format(c(coef(fit), seconds), digits = 12))
