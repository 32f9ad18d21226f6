"""Reads a JSON list of PMML files with their rows, and prints JPMML's results for each row."""

import json
import os
import sys

import jpmml_evaluator
import pandas

# The optimising compiler costs more than it saves in so short a run.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
backend = jpmml_evaluator.make_backend("jpype")
answers = []
for request in json.load(sys.stdin):
    try:
        evaluator = jpmml_evaluator.make_evaluator(request["file"], backend)
    except Exception as error:
        sys.exit(f"JPMML cannot load it: {error}")
    # A frame with no column would have no rows either.
    rows = pandas.DataFrame([row or {"": None} for row in request["rows"]], dtype=object)
    found, _ = evaluator.evaluateAll(rows, nan_as_missing=False, error_col=None, parallelism=1)
    found = found.astype(object).where(found.notna(), None).reindex(rows.index)
    answers.append(found.to_dict("records") if len(found.columns) else [{}] * len(rows))
json.dump(answers, sys.stdout)
