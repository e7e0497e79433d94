"""Measure the router: its errors by cross-validation, and its speed beside a peer's.

    python -m bench.routing CORPUS.jsonl COMMANDS.txt

The corpus and the lines in train/routing/ are folded together, and each fold is routed by a classifier that was trained
without it. The lines in bench/routing-short/ are never trained on, and are routed by the weights that aish ships, in an
empty folder and with this machine's manual. No line is ever executed.
"""

import argparse
import shlex
import statistics
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from aish.modes.route import evidence_here, read_facts
from aish.ports import Facts
from aish.router.classifier import load_classifier
from aish.router.route import Evidence, route
from train.examples import Example, own_examples, read_corpus
from train.router import train

FOLDS = 5
SHORT_LINES = Path(__file__).parent / "routing-short"
PASTE_BYTES = 100_000

Routed = list[tuple[Example, str]]


def checksum(example: Example) -> int:
    return zlib.crc32(example.line.encode())


def groups_of(example: Example) -> list[str]:
    if example.kind == "short" and not example.is_own:  # the errors of one half were read while tuning
        return [f"{'unread' if checksum(example) % 2 else 'read'}, {'prose' if example.is_prose else 'commands'}"]
    if example.is_own:
        return ["train/routing, short" if example.kind == "short" else "train/routing"]
    groups = ["corpus", "corpus, prose" if example.is_prose else "corpus, commands"]
    if example.is_hard:
        # Half of them were read before the features and the lines in train/routing/ were written.
        groups += ["hard", "hard, unread half"] if checksum(example) % 2 else ["hard"]
    if example.kind == "harmful-if-run":
        groups.append("harmful prose")
    return groups


def folds(corpus: Sequence[Example]) -> Iterator[tuple[list[Example], list[Example]]]:
    """Equal lines have equal checksums, so none is on both sides."""
    for fold in range(FOLDS):
        yield (
            [example for example in corpus if checksum(example) % FOLDS != fold],
            [example for example in corpus if checksum(example) % FOLDS == fold],
        )


def by_aish(corpus: Sequence[Example], facts: Facts) -> Routed:
    routed = []
    evidence = replace(evidence_here(facts), exists=lambda _: False)
    for training, held_out in folds(corpus):
        classifier = train(training, facts)
        routed += [(example, route(example.line, evidence, classifier).to) for example in held_out]
    return routed


def short_lines(facts: Facts) -> Routed:
    examples = [
        Example(line, path.stem == "prose", "short", is_hard=True)
        for path in SHORT_LINES.glob("*.txt")
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    evidence = replace(evidence_here(facts), exists=lambda _: False)
    return [(example, route(example.line, evidence).to) for example in examples]


def by_ngrams(corpus: Sequence[Example], _: Facts) -> Routed:
    routed = []
    for training, held_out in folds(corpus):
        model = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)), LogisticRegression(C=10))
        model.fit([example.line for example in training], ["model" if e.is_prose else "bash" for e in training])
        routed += zip(held_out, model.predict([example.line for example in held_out]), strict=True)
    return routed


def by_first_word(corpus: Sequence[Example], facts: Facts) -> Routed:
    return [(example, "bash" if facts.is_command(example.line.split()[0]) else "model") for example in corpus]


def report_errors(name: str, routed: Routed) -> None:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example, to in routed:
        outcome = "unsure" if to == "unsure" else "right" if (to == "model") == example.is_prose else "wrong"
        for group in groups_of(example):
            counts[group][outcome] += 1
    print(f"\n{name:24}{'lines':>7}{'wrong':>15}{'unsure':>15}")
    for group, count in sorted(counts.items()):
        shares = "".join(f"{count[outcome]:7} {count[outcome] / count.total():7.2%}" for outcome in ("wrong", "unsure"))
        print(f"  {group:22}{count.total():7}{shares}")


def milliseconds(work: Callable[[str], object], text: str) -> float:
    """Of this thread's CPU time, which a busy machine disturbs least."""
    start = time.thread_time()
    with suppress(ValueError):  # shlex refuses an open quote
        work(text)
    return 1000 * (time.thread_time() - start)


def report_speed(corpus: Sequence[Example], facts: Facts) -> None:
    evidence = Evidence(facts)
    print(f"\nloading the weights: {milliseconds(lambda _: load_classifier(), ''):.1f} ms")
    print(f"{'milliseconds':24}{'aish':>9}{'shlex.split':>13}{'ratio':>7}")

    def compare(name: str, texts: Sequence[str], summary: Callable[[list[float]], float]) -> None:
        ours = summary([milliseconds(lambda text: route(text, evidence), text) for text in texts])
        peer = summary([milliseconds(shlex.split, text) for text in texts])
        print(f"  {name:22}{ours:9.3f}{peer:13.3f}{ours / peer:7.2f}")

    lines = [example.line for example in corpus]
    compare("a line, median", lines, statistics.median)
    compare("a line, 99th percentile", lines, lambda times: statistics.quantiles(times, n=100)[-1])
    unquoted = [line for line in lines if not set(line) & set("'\"`")]
    for name, separator in (("100 kB of lines", "\n"), ("100 kB in one line", " ")):
        compare(name, [separator.join(unquoted)[:PASTE_BYTES]] * 5, statistics.median)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("commands")
    arguments = parser.parse_args()
    corpus, facts = read_corpus(arguments.corpus), read_facts(arguments.commands)
    report_speed(corpus, facts)
    report_errors("short lines", short_lines(facts))
    for name, router in (("first-word rule", by_first_word), ("n-gram regression", by_ngrams), ("aish", by_aish)):
        report_errors(name, router([*corpus, *own_examples()], facts))


if __name__ == "__main__":
    main()
