# Amelia's 20 imputations of all columns but the first, at its defaults. Prints its best time.
suppressMessages(library(Amelia))
data <- read.csv(commandArgs(TRUE)[1])[-1]
data <- data[rowSums(!is.na(data)) > 0, ]
set.seed(1)
runs <- if (nrow(data) < 1000) 5 else 1
times <- replicate(runs, system.time(stopifnot(amelia(data, m = 20, p2s = 0)$code == 1))[["elapsed"]])
cat(min(times), "\n")
