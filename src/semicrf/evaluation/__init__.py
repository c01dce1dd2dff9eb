"""Scores and reports."""

from semicrf.evaluation.analysis import Analysis, analyse
from semicrf.evaluation.charts import line_chart
from semicrf.evaluation.scores import Evaluation, Score, evaluate
from semicrf.evaluation.validation import cross_validate

__all__ = ["Analysis", "Evaluation", "Score", "analyse", "cross_validate", "evaluate", "line_chart"]
