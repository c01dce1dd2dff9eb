"""Scores and reports."""

from semicrf.evaluation.analysis import Analysis, analyse
from semicrf.evaluation.charts import line_chart
from semicrf.evaluation.scores import Evaluation, Score, evaluate

__all__ = ["Analysis", "Evaluation", "Score", "analyse", "evaluate", "line_chart"]
