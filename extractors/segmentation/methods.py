"""The names of the segmentation methods; this module imports nothing heavy, so the command line can list them."""

from typing import Literal

Method = Literal[
    "lexicon",
    "nes",
    "bigram",
    "mutual-information",
    "t-model",
    "boundary-entropy",
    "normalized-mi",
    "symmetric-mi",
    "correlation",
]
DEFAULT_METHOD: Method = "lexicon"
