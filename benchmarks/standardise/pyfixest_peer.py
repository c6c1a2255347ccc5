"""Prints the coefficients and then the least CPU time of two fits. It needs no provstat."""

import sys
import time

import pandas as pd
import pyfixest

patients = pd.read_csv(sys.argv[1])
model = f"died ~ {' + '.join(patients.columns.drop(['provider', 'died']))} | provider"
times = []
for _ in range(2):
    start = time.process_time()
    fit = pyfixest.feglm(model, patients, family="logit")
    times.append(time.process_time() - start)
print(*fit.coef(), min(times))
