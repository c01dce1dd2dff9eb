"""The figures of Ye & Ling (2018): test F1 on CoNLL-2003, over ten runs of each model."""

from typing import NamedTuple


class Row(NamedTuple):
    """Of their Table 1. The three rows of a `jnt` model are one training run under each of its decoders."""

    model: str
    decoder: str
    mean: float
    deviation: float

    @property
    def name(self) -> str:
        return f"{self.model} ({self.decoder})" if self.model.endswith("jnt") else self.model


ROWS = {
    1: Row("cnn-blstm-crf", "crf", 90.92, 0.08),
    2: Row("cnn-blstm-gscrf", "gscrf", 90.96, 0.12),
    3: Row("cnn-blstm-hscrf", "hscrf", 91.10, 0.12),
    4: Row("cnn-blstm-jnt", "crf", 91.08, 0.12),
    5: Row("cnn-blstm-jnt", "hscrf", 91.20, 0.10),
    6: Row("cnn-blstm-jnt", "joint", 91.26, 0.10),
    7: Row("lm-blstm-crf", "crf", 91.17, 0.11),
    8: Row("lm-blstm-gscrf", "gscrf", 91.06, 0.05),
    9: Row("lm-blstm-hscrf", "hscrf", 91.27, 0.08),
    10: Row("lm-blstm-jnt", "crf", 91.24, 0.07),
    11: Row("lm-blstm-jnt", "hscrf", 91.34, 0.10),
    12: Row("lm-blstm-jnt", "joint", 91.38, 0.10),
}

# In each pair they find the first row better than the second, by a t-test at this level.
SIGNIFICANCE = 0.01
CLAIMS = {
    "HSCRF beats CRF": [(3, 1), (9, 7)],
    "HSCRF beats GSCRF": [(3, 2), (9, 8)],
    "joint training helps": [(4, 1), (5, 3), (10, 7), (11, 9)],
    "joint decoding helps": [(6, 4), (6, 5), (12, 10), (12, 11)],
}

# Table 3. A star marks work that uses more than the training set and word vectors.
MAXIMA = {1: 91.04, 7: 91.30, 6: 91.41, 12: 91.53}
EARLIER_WORK = {
    "Zhuo et al. (2016)": ("88.12", ""),
    "Lample et al. (2016)": ("90.94", ""),
    "Ma and Hovy (2016)": ("91.21", ""),
    "Rei (2017)": ("86.26", ""),
    "Liu et al. (2018)": ("91.24 ± 0.12", "91.35"),
    "Luo et al. (2015)*": ("91.2", ""),
    "Chiu and Nichols (2016)*": ("91.62 ± 0.33", ""),
    "Tran et al. (2017)*": ("91.66", ""),
    "Peters et al. (2017)*": ("91.93 ± 0.19", ""),
    "Yang et al. (2017)*": ("91.26", ""),
}

# Table 4.
LENGTHS = ("1", "2", "3", "4", "5", "6+")
BY_LENGTH = {
    7: (91.68, 91.88, 82.64, 75.81, 73.68, 72.73),
    8: (91.57, 91.68, 83.61, 74.32, 76.64, 73.64),
    9: (91.65, 91.84, 82.97, 76.20, 78.95, 74.55),
    12: (91.73, 92.03, 83.78, 77.27, 79.66, 76.55),
}
