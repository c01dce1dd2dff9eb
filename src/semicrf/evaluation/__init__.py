"""Scores and reports."""

from semicrf.evaluation.charts import line_chart
from semicrf.evaluation.scores import Evaluation, Score, evaluate

__all__ = ["Evaluation", "Score", "evaluate", "line_chart"]
