"""More training lines, made by rule from the labelled ones.

A corpus has one set of installed programs, and hardly a line that is half command and half sentence. Real use has both.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from aish.ports import Facts
from aish.router.shapes import Lexicon
from aish.router.words import FILE_TOOLS, GRAMMAR
from train.examples import Example

HARD_WEIGHT = 4.0
TITLE_WEIGHT = 1.5  # short prose has the form of many commands, which must not go to the model for it

DESTRUCTIVE = (
    *("rm", "rm", "rm -rf", "mv", "cp", "kill", "killall", "pkill", "chmod", "chown", "shred", "truncate", "sudo rm"),
    *("git reset", "git rm", "git clean", "docker rm", "docker stop", "kubectl delete", "apt remove", "dd", "umount"),
)
BEFORE_COMMAND = (
    *("explain", "what does", "why does", "is it safe to run", "should i use", "i tried", "undo", "what is", "fix"),
    *("how do i reverse", "tell me about", "is this right:", "can you check", "why is", "simplify this:", "i ran"),
)
AFTER_COMMAND = (
    *("is that safe", "what does it do", "did not work", "doesn't work", "but only the old ones", "fails, why?"),
    *("gives an error", "is too slow", "but keep the originals", "or is there a better way", "is this right?"),
    *("prints nothing", "if nobody is using it", "but ask me first", "means what", "hangs forever", "failed"),
    *("would that break anything", "says permission denied", "except the newest", "how do i undo that", "ok?"),
    *("was a mistake", "without losing my changes", "when the job is done", "for every folder", "in all of them"),
    *(
        "安全吗",
        "是什么意思",
        "报错了",
        "为什么不行",
        "って何",
        "は安全ですか",
        "해도 돼?",
        "это безопасно",
        "не работает",
    ),
    *("es seguro?", "no funciona", "ne marche pas", "geht nicht", "-> nothing happens", "safe?", "right?", "for me"),
)
BEFORE_TEXT = ("echo", "echo", "echo", "git commit -m", "git commit -am", ":", "true", "wall", "logger", "notify-send")
TAKE_ANY_NAME = ("git checkout", "git branch", "git merge", "git push origin", "docker logs", "apt install")
SETTERS = ("git config", "git config --global", "npm config set", "pip config set")
FOREIGN_NAMES = (
    "文档",
    "下载",
    "项目",
    "写真",
    "資料",
    "デスクトップ",
    "문서",
    "바탕화면",
    "Загрузки",
    "отчёт",
    "música",
    "Bücher",
)


def variants(examples: Sequence[Example], facts: Facts, lexicon: Lexicon) -> Iterator[tuple[Example, Facts, float]]:
    """Each example and its variants, with the shell that it is typed into and its weight."""
    chance = random.Random(0)
    bare = replace(facts, programs=frozenset())
    heads = sorted({example.line.split()[0] for example in examples if example.kind == "english-like"} - {"echo"})
    heads = [head for head in heads if head in facts.programs]
    for example in examples:
        is_title = example.is_prose and example.kind == "short"
        yield example, facts, TITLE_WEIGHT if is_title else HARD_WEIGHT if example.is_hard else 1.0
        first = example.line.split()[0]
        if first in facts.programs and (example.is_hard or chance.random() < 0.1):
            yield example, bare, 1.0
        elif example.is_hard and first.isalpha() and first.islower() and first not in GRAMMAR and " " in example.line:
            yield example, replace(facts, programs=frozenset({first})), 0.5
        lines = _prose_from_prose(example, heads, chance) if example.is_prose else _prose_from_command(example, chance)
        yield from ((example._replace(line=line, is_prose=True), facts, 0.5) for line in lines)
        if example.is_prose and not re.search(r"[^\w ,.?]", example.line) and chance.random() < 0.03:
            said = " ".join(example.line.split()[: chance.randint(1, 8)])
            yield Example(f"{chance.choice(BEFORE_TEXT)} {said}", False, "english-like", True), facts, 1.0
    for line in _commands_on_wordy_names(lexicon, chance):
        yield Example(line, False, "english-like", True), facts, 1.0


def _commands_on_wordy_names(lexicon: Lexicon, chance: random.Random) -> Iterator[str]:
    """Any word can name a file or a target."""
    names = sorted(word for word in lexicon.describers if word not in GRAMMAR and not word.endswith(("ly", "est")))
    for tool in sorted(FILE_TOOLS - {"less", "more"} | {"make", "git checkout", "git add", "docker logs"}):
        yield from (f"{tool} {name}" for name in (*chance.sample(FOREIGN_NAMES, 3), *chance.sample(names, 6)))
    values = sorted(word for word, kind in GRAMMAR.items() if kind in ("adverb", "pointer"))
    for start in (*chance.sample(sorted(pair for pair in lexicon.pairs if " " in pair), 150), *TAKE_ANY_NAME * 15):
        yield f"{start} {chance.choice(names)}"
    for tool in ("mv", "cp", "ln -s", "diff", "zip -r", "tar czf") * 8:
        yield f"{tool} {chance.choice(names)} {chance.choice(names)}"
    for start in SETTERS:
        yield from (
            f"{start} {chance.choice(names)}.{chance.choice(names)} {value}" for value in chance.sample(values, 8)
        )
    for tool in ("locate", "whereis", "man", "pgrep"):
        yield from (f"{tool} {name}" for name in chance.sample(names, 12))
    for start in ("echo 'a b' >", "printf '%s' x >", "date >>", "ls -l >", "cat a.txt >", "ls | tee"):
        yield from (f"{start} {name}" for name in chance.sample(names, 6))


def _prose_from_prose(example: Example, heads: Sequence[str], chance: random.Random) -> Iterator[str]:
    """The name of a program in place of the verb, or before a sentence in another language."""
    _, *rest = example.line.split()
    if example.kind == "non-english" and not example.is_hard and len(example.line) > 12 and chance.random() < 0.4:
        yield f"{chance.choice(heads)} {' '.join(example.line.split()[:6])}"
    elif (
        len(rest) >= 3
        and not GRAMMAR.keys().isdisjoint(rest[:3])
        and chance.random() < (0.6 if example.is_hard else 0.1)
    ):
        yield " ".join([chance.choice(chance.choice((heads, DESTRUCTIVE))), *rest[:7]])


def _prose_from_command(example: Example, chance: random.Random) -> Iterator[str]:
    """A remark about the command."""
    words = example.line.split()
    if example.kind not in ("example", "one-liner", "english-like") or not {"echo", "-m", "#"}.isdisjoint(words):
        return
    share = 0.3 if example.is_hard else 0.04
    if len(words) > 2 and chance.random() < share:
        yield f"{chance.choice(BEFORE_COMMAND)} {example.line}"
    if len(words) > 1 and chance.random() < share:
        yield f"{example.line} {chance.choice(AFTER_COMMAND)}"
