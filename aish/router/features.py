"""The features of one line, as names that the classifier has weights for.

Most describe the line's form and hold for words that training never saw. Each is also paired with the role of the first
word, because "the" after `echo` says nothing, and after `rm` says a lot.
"""

from collections.abc import Iterator
from itertools import pairwise

from aish.ports import Facts
from aish.router.harm import DESTROYERS
from aish.router.shapes import ENDINGS, Lexicon, Token, classify_words, is_text_command
from aish.router.typos import corrections
from aish.router.words import FILE_TOOLS, GRAMMAR, KEYWORDS, LOOKUP_TOOLS, TOPIC_NOUNS, WRAPPERS

FIRST_WORDS, LAST_WORDS = 24, 8  # of a longer line

_GRAMMAR_SHAPES = frozenset(GRAMMAR.values()) | {"contraction"}
_PLAIN_SHAPES = frozenset({"common", "describer", "subcommand", *ENDINGS, "name", "a", "i", "letter", "capitals"})
_FOREIGN_SHAPES = frozenset({"accented", "alphabet", "unspaced", "unspaced-long"})
_PUNCTUATION_SHAPES = frozenset({"comma", "query", "stop", "colon"})
_VALUE_SHAPES = frozenset({"path", "file", "slashed", "glob", "quoted", "number", "url", "identifier", "hyphenated"})
_SENTENCE_SIGNS = _GRAMMAR_SHAPES | _FOREIGN_SHAPES | {"query", "comma", "arrow", "ly"}
_FAINT_SIGNS = frozenset({"describer", *ENDINGS})
# Five broad classes of shape: grammar, word, foreign, punctuation and value.
_BROAD = {
    **dict.fromkeys(_GRAMMAR_SHAPES, "G"),
    **dict.fromkeys(_PLAIN_SHAPES, "W"),
    **dict.fromkeys(_FOREIGN_SHAPES, "F"),
    **dict.fromkeys(_PUNCTUATION_SHAPES, "P"),
    **dict.fromkeys(_VALUE_SHAPES, "V"),
}


def features(words: list[str], facts: Facts, lexicon: Lexicon) -> tuple[set[str], set[str]]:
    """The features of form, and those that name particular words. `words` is not empty."""
    wrapper = words[0]
    words = _bounded(unwrapped(words, facts))
    line = classify_words(words, facts, lexicon)
    role = _role(words, line[0], facts, lexicon)
    family = "runs" if facts.is_command(words[0]) else "other"
    form = {f"role {role}", f"first {line[0].shape} {family}", *_form(line[1:], role, family)}
    if words[0][0].isupper() and words[0][1:].islower():
        form.add("capital")
    if wrapper != words[0]:
        form.add(f"wrapped by {wrapper if wrapper in WRAPPERS else 'assignment'}")
    if words[0] in lexicon.pairs and len(words) > 1 and words[1].isalpha():
        kind = "known" if f"{words[0]} {words[1]}" in lexicon.pairs else "unknown"
        form |= {f"subcommand {kind}", f"subcommand {kind}, length {min(len(words), 5)}"}
        form.add(f"subcommand {kind} {line[1].shape}")
    if role == "speaker":
        form.update(_speech(words, facts, lexicon))
    return form, set(_wording(line, family))


def has_sentence_sign(words: list[str], facts: Facts, lexicon: Lexicon) -> bool:
    """Whether, outside quotes, the operands hold anything that sentences have and commands seldom do."""
    words = _bounded(unwrapped(words, facts))
    shapes = {token.shape for token in classify_words(words, facts, lexicon)[1:] if token.text != "now"}
    # Branches and containers are often named `staging` or `testing`, so such words count only after `rm` and its like.
    takes_faint_signs = words[0] in DESTROYERS and len(words) > 2
    return bool(shapes & _SENTENCE_SIGNS or (takes_faint_signs and shapes & _FAINT_SIGNS))


def _bounded(words: list[str]) -> list[str]:
    return words if len(words) <= FIRST_WORDS + LAST_WORDS else words[:FIRST_WORDS] + words[-LAST_WORDS:]


def unwrapped(words: list[str], facts: Facts) -> list[str]:
    """Without the wrappers and assignments in front: `sudo rm the logs` is as much a sentence as `rm the logs`."""
    for start, (word, following) in enumerate(pairwise(words)):
        if not ((word in WRAPPERS or "=" in word) and facts.is_command(following) and following not in GRAMMAR):
            return words[start:]
    return words[-1:]


def _role(words: list[str], first: Token, facts: Facts, lexicon: Lexicon) -> str:
    name = words[0]
    if name in KEYWORDS:
        return "keyword"
    if is_text_command(name, facts):
        return "speaker"
    if name in lexicon.openers and name not in GRAMMAR:
        return "opener"
    if name in FILE_TOOLS:
        return "files"
    if name in LOOKUP_TOOLS:
        return "lookup"
    if facts.is_command(name):
        return "verb" if name in lexicon.common or name in GRAMMAR else "program"
    if first.shape in _GRAMMAR_SHAPES:
        return "grammar"
    if first.shape == "name" and len(name) <= 12 and any(map(facts.is_command, corrections(name))):
        return "typo"
    return "common" if first.shape in ("describer", "subcommand", *ENDINGS) else first.shape


def _form(rest: list[Token], role: str, family: str) -> Iterator[str]:
    shapes = [token.shape for token in rest]
    broad = [_BROAD.get(shape, shape) for shape in shapes]
    grammar, plain = broad.count("G"), broad.count("W") + broad.count("F")
    only_words = grammar + plain + broad.count("P") == len(rest)
    ends = ["^", *shapes, "$"]
    summary = [
        f"length {min(len(rest), 7)} {'words' if only_words else 'mixed'}",
        f"start {' '.join(broad[:3])}",
        f"second {ends[1]}",
        f"opening {' '.join(ends[1:3])}",
        f"last {ends[-2]}",
        *(f"grammar>{count}" for count in range(min(grammar, 4))),
        *(f"run>{count}" for count in range(1, min(_longest_run(broad), 7))),
        *(f"describers>{count}" for count in range(min(shapes.count("describer"), 3))),
        *(f"has {shape}" for shape in shapes),
    ]
    if plain + grammar == len(rest) > 1:  # the form of a title, and of a few commands
        summary += [f"title with {min(shapes.count('name'), 2)} names, length {min(len(rest), 4)}"]
        topics = (token for token in rest[1:] if not TOPIC_NOUNS.isdisjoint({token.text, token.text.removesuffix("s")}))
        summary += ["topic last" if token is rest[-1] else "topic" for token in topics]
    yield from summary
    yield from (f"{role}: {name}" for name in summary)
    yield from (f"{family}: {name}" for name in summary)
    yield from (f"pair {left} {right}" for left, right in pairwise(ends))
    outline = ["^", *broad, "$"]
    yield from (f"triple {' '.join(outline[index : index + 3])}" for index in range(len(broad)))


def _longest_run(broad: list[str]) -> int:
    """The most words in a row, with no flag, path or operator among them."""
    longest = run = 0
    for shape in broad:
        run = run + 1 if shape in "GWFP" else 0
        longest = max(longest, run)
    return longest


def _speech(words: list[str], facts: Facts, lexicon: Lexicon) -> Iterator[str]:
    """The signs that tell talk about `echo` from what it is to print."""
    if len(words) > 2:
        yield f"speech opens {classify_words(words[1:2], facts, lexicon)[0].shape}"
        yield f"speech opens with {words[1][:8]}"
        if "'" in words[1][1:-1]:
            yield "speech opens with an apostrophe"
        if words[-1].endswith("?") and any(word.endswith(",") for word in words):
            yield "speech has a comma and a question"


def _wording(line: list[Token], family: str) -> Iterator[str]:
    first, *rest = line
    second = rest[0] if rest else Token("$", "$")
    yield f"head {first.text} {family}"
    yield f"head {first.text} + {second.text}"
    yield f"head {first.text} then {_BROAD.get(second.shape, second.shape)}"
    yield f"head {first.text} length {min(len(rest), 4)}"
    yield f"2nd {second.text}"
    yield f"end {line[-1].text}"
    if first.shape not in _GRAMMAR_SHAPES and family != "runs":
        padded = f"^{first.text[:14]}$"
        yield from (f"spelling {padded[index : index + 3]}" for index in range(len(padded) - 2))
        yield f"ending {padded[-3:]}"
    for token in rest:
        if token.shape.startswith("unspaced"):
            yield from (f"character {character}" for character in token.text[:16])
        elif _BROAD.get(token.shape) in ("G", "W", "F"):
            yield f"word {token.text}"
            if token.shape in ("name", "common", "accented", "alphabet"):
                yield f"suffix {token.text[-2:]}"
