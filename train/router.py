"""Train the router's classifier and write aish/router/weights.json.

    python -m train.router CORPUS.jsonl COMMANDS.txt

CORPUS has a {"line", "label": "command" | "prose", "source", "kind"} on each line; COMMANDS lists the names that count
as installed. The model-labelled lines in train/routing/ are added. No line is ever executed.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from aish.modes.route import read_facts
from aish.ports import Facts
from aish.router import scan
from aish.router.classifier import WEIGHT_UNIT, WEIGHTS_PATH, Classifier
from aish.router.features import features
from aish.router.shapes import Lexicon
from aish.router.words import FILE_TOOLS, KEYWORDS, LOOKUP_TOOLS, TEXT_COMMANDS, WRAPPERS
from train.examples import LINES, Example, own_examples, read_corpus
from train.variants import variants

MOST_WEIGHTS = 7000  # the file is read before the first keystroke is routed
STRENGTH = 0.8  # scikit-learn's C
# Each line is also shown without its particular words, so that form alone can decide when they are new.
FORM_ONLY_SHARE = 0.15
FEWEST_SUBCOMMANDS = 5  # with fewer different words after it, a program is not taken to have subcommands
NO_SUBCOMMANDS = FILE_TOOLS | LOOKUP_TOOLS | TEXT_COMMANDS | WRAPPERS | KEYWORDS | {"find", "make"}

CREDIT = (
    "Trained on tldr-pages (© the tldr-pages team and contributors, CC BY 4.0), NL2Bash (Lin et al. 2018, "
    "© 2020 NL2Bash dataset, MIT) and model-labelled lines."
)


def train(examples: Sequence[Example], facts: Facts) -> Classifier:
    lexicon = collect_lexicon(examples, facts, least=1)
    # In use, sentences bring new words. So in training a sentence does not get to know those that only it has.
    without_own_words = collect_lexicon(examples, facts, least=2)
    without_subcommands = replace(lexicon, pairs={pair for pair in lexicon.pairs if " " not in pair})
    rows, labels, weights = [], [], []
    for example, seen_with, weight in variants(examples, facts, lexicon):
        if words := scan.tokens(example.line):
            known = without_own_words if example.is_prose else lexicon
            if not example.is_prose and zlib.crc32(example.line.encode()) % 4 == 0:
                known = without_subcommands  # in use, commands bring new subcommands
            form, wording = features(words, seen_with, known)
            rows += [form | wording, form]
            labels += [example.is_prose] * 2
            weights += [weight, weight * FORM_ONLY_SHARE]

    vectorizer = CountVectorizer(analyzer=sorted, min_df=2, dtype=np.float64)
    matrix = vectorizer.fit_transform(rows)
    # Every line has a role, so those weights do the work of an intercept.
    model = LogisticRegression(C=STRENGTH, solver="liblinear", fit_intercept=False, tol=1e-3)
    strongest = np.argsort(-np.abs(model.fit(matrix, labels, weights).coef_[0]), kind="stable")[:MOST_WEIGHTS]
    model.fit(matrix[:, strongest], labels, weights)
    names = vectorizer.get_feature_names_out()[strongest]
    rounded = {name: round(weight / WEIGHT_UNIT) for name, weight in zip(names, model.coef_[0], strict=True)}
    return Classifier({name: weight for name, weight in rounded.items() if weight}, lexicon)


def collect_lexicon(examples: Sequence[Example], facts: Facts, least: int) -> Lexicon:
    """A word is common if at least `least` sentences have it."""
    in_prose: Counter[str] = Counter()
    opens_prose: Counter[str] = Counter()
    as_program: Counter[str] = Counter()
    as_operand: Counter[str] = Counter()
    programs_before: defaultdict[str, set[str]] = defaultdict(set)
    words_after: defaultdict[str, set[str]] = defaultdict(set)
    for example in examples:
        first, *rest = example.line.removeprefix("sudo ").split()
        if example.is_prose:
            # Most kinds of hard line start with the name of a program.
            words = rest if example.is_hard and example.kind not in ("follow-up", "non-english") else [first, *rest]
            # Past the first word, a capital marks a name.
            in_prose.update({(word.lower() if word == first else word).rstrip(",.?") for word in words})
            opens_prose[first.lower()] += not example.is_hard
        else:
            as_program[first] += 1
            as_operand.update(set(rest))
            if rest and not example.is_hard and facts.is_command(first):
                programs_before[rest[0]].add(first)
            if rest and not example.is_hard and rest[0].isascii() and rest[0].isalpha() and rest[0].islower():
                words_after[first].add(rest[0])
    common = {word for word, count in in_prose.items() if count >= least and 2 * count > as_program[word]}
    everyday = set((LINES / "everyday-words.txt").read_text(encoding="utf-8").split())
    describers = {word for word in common if in_prose[word] >= 4 + 8 * as_operand[word]}
    return Lexicon(
        common=_plain(common | everyday),
        openers=_plain({word for word, count in opens_prose.items() if count >= 3 + 2 * as_program[word]}),
        describers=_plain(describers | {word for word in everyday if as_operand[word] < 2}),
        subcommands=_plain({word for word, programs in programs_before.items() if len(programs) >= 3}),
        pairs=frozenset(
            f"{program} {word}".strip()
            for program, words in words_after.items()
            if len(words) >= FEWEST_SUBCOMMANDS and program.isalnum() and program not in NO_SUBCOMMANDS
            for word in ("", *words)
        ),
    )


def _plain(words: set[str]) -> frozenset[str]:
    return frozenset(word for word in words if word.isascii() and word.isalpha() and word.islower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("commands")
    arguments = parser.parse_args()
    classifier = train([*read_corpus(arguments.corpus), *own_examples()], read_facts(arguments.commands))
    data = {
        "v": 2,
        "credit": CREDIT,
        "lexicon": {name: ",".join(sorted(words)) for name, words in vars(classifier.lexicon).items()},
        "weights": dict(sorted(classifier.weights.items())),
    }
    Path(WEIGHTS_PATH).write_text(json.dumps(data, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
    print(f"wrote {len(classifier.weights)} weights to {WEIGHTS_PATH}")


if __name__ == "__main__":
    main()
