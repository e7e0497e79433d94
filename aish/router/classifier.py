"""A logistic regression over the features of a line. train/router.py writes its data file."""

import functools
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

from aish.ports import Facts
from aish.router.features import features
from aish.router.shapes import Lexicon

WEIGHTS_PATH = os.path.join(os.path.dirname(__file__), "weights.json")
WEIGHT_UNIT = 0.01  # weights are stored as whole numbers, which load faster


@dataclass(frozen=True)
class Classifier:
    weights: Mapping[str, int]
    lexicon: Lexicon

    def chance_of_prose(self, words: list[str], facts: Facts) -> float:
        form, wording = features(words, facts, self.lexicon)
        score = WEIGHT_UNIT * sum(self.weights.get(name, 0) for name in (*form, *wording))
        return (1 + math.tanh(score / 2)) / 2  # the logistic function, in a form that cannot overflow


@functools.cache
def load_classifier() -> Classifier:
    with open(WEIGHTS_PATH, encoding="utf-8") as file:
        data = json.load(file)
    return Classifier(
        data["weights"], Lexicon(**{name: frozenset(words.split(",")) for name, words in data["lexicon"].items()})
    )
