"""DoubleML's doubly robust estimate of T's effect on Y in each file, with its quickest learners: the linear ones."""

import json
import sys
import time

import doubleml
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

found = {"estimates": [], "seconds": []}
for path in sys.argv[1:]:
    frame = pd.read_csv(path)
    started = time.process_time()
    outcome = LogisticRegression() if frame["Y"].isin([0, 1]).all() else LinearRegression()
    model = doubleml.DoubleMLIRM(doubleml.DoubleMLData(frame, "Y", "T"), outcome, LogisticRegression()).fit()
    found["seconds"].append(time.process_time() - started)
    found["estimates"].append(float(model.coef[0]))
print(json.dumps(found))
