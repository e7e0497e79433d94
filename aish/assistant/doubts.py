"""Whether a command does more than was asked, or, to judge by its rehearsal, something else. It is pure."""

import posixpath
import re
from typing import TYPE_CHECKING

from aish.context.intent import DELETING
from aish.context.mentions import mentions_in
from aish.guard.rating import Rating, rate
from aish.ports import Facts, Level
from aish.preview.effects import is_within, paths_in_words

if TYPE_CHECKING:
    from aish.rehearsal.result import Rehearsal

_EDITING = (
    r"chang|replac|renam|convert|strip|trim|fix|correct|updat|upgrad|set\b|bump|edit|rewrit|overwrit|switch|turn|"
    r"append|insert|comment|format|mov[ei]|restor|revert|undo|squash|amend|rebas|reword|roll|sync|kill|stop|end\b|"
    r"terminat|restart|reboot|shut|disabl|enabl|force|make|use\b|lower|raise|sort|get back|bring|check ?out|untrack|"
    r"swap|add|quit|put|uncomment|apply|increas|decreas|mark|in place|do it|should be|take .*out|write|save"
)
_ALL_OF_IT = r"\b(everything|all|whole|entire|this (folder|directory|project|repo))\b"
_ELSEWHERE = (
    r"[/~]|\b(home|system|global|desktop|downloads|documents|\w+rc|ssh|cron\w*|hosts|profile|etc|root|parent)\b"
)
_WANTS_A_CHANGE = re.compile(
    r"(?i)(?:please |now )?(delete|remove|rename|move|copy|change|strip|create|save|export|unzip|unpack|untar|extract|"
    r"compress|gzip|zip|tar|split|stash|commit|squash|untrack|restore|append|bump)\b(?!.*\bwithout\b \w+ing)"
)
_ONLY_ASKS = re.compile(
    r"(?i)(which|what|who|when|where|how (many|much|big|long)|is|are|any|show|list|print|count|display)\b"
)
_MAY_WRITE = r">|\b(how (to|do)|sav|writ|stor|cop|creat|archiv|extract|dump|(un|g)?(zip|pack|tar)|compress|file \S+\.)"
_SCRATCH = ("/tmp", "/var/tmp", "/dev")


def overreach(command: str, request: str, last_command: str, facts: Facts) -> str:
    """A plain doubt, or "". What the last command did counts as asked for, since the request goes on from it."""
    rating, last = rate(command, facts), rate(last_command or "true", facts)
    asked = f"{request} {last_command}".lower()
    is_question = _ONLY_ASKS.match(request) and not re.search(r"\b(and|then)\b", asked)
    orders = last_command if is_question else asked  # "which were deleted" orders nothing
    may_delete = bool(re.search(DELETING, orders)) or last.level >= Level.DESTROY
    deleted = _paths(rating, "deletes")
    if deleted and not may_delete:
        what = "files" if re.search("[$…]", "".join(deleted)) else paths_in_words(deleted, facts.cwd)
        return f"it deletes {what}, and you did not ask to delete anything"
    is_everything = any(is_within(facts.cwd, path.removesuffix("/*")) for path in deleted)
    if is_everything and not re.search(_ALL_OF_IT, asked) and not last_command:
        return "it deletes everything here, and you did not ask for that"
    is_verb_a_column = re.search(rf"(?i)\bset {re.escape(asked.partition(' ')[0])}\w*ed ?=", command)  # "publish them"
    has_no_verb = re.match(r"\w+ to \w", asked) and not is_question  # "tabs to spaces in a.js"
    may_edit = bool(is_verb_a_column or has_no_verb or re.search(rf"\b(?:{_EDITING})", orders))
    # The rating has no paths for `git clean`. It belongs to going back to a commit, but to no other edit.
    if any("untracked" in reason for reason in rating.reasons) and not re.search("undo|rever|restor|untrack", asked):
        may_edit = False
    if rating.level >= Level.DESTROY and not (may_delete or may_edit):
        return f"you did not ask for this: {rating.reasons[0]}"
    written = [path for path in _paths(rating) if path.startswith("/")]
    changed = [path for path in written if not any(is_within(path, folder) for folder in _SCRATCH)]
    may_write = last_command or re.search(rf"{_MAY_WRITE}|\b({DELETING}|{_EDITING}|(to|into|as|in) \S+\.\w)", asked)
    if changed and _ONLY_ASKS.match(request) and not may_write:
        return f"it changes {paths_in_words(changed, facts.cwd)}, and you only asked to see something"
    outside = [path for path in changed if not is_within(path, facts.cwd)]
    outside = [path for path in outside if not is_within(posixpath.dirname(facts.cwd), path) or path in deleted]
    if outside and ".." not in command and not re.search(_ELSEWHERE, asked) and not _is_named(outside[0], request):
        return f"it changes {paths_in_words(outside, facts.cwd)}, outside this folder, and you did not name that"
    return ""


def trouble_in(rehearsal: "Rehearsal", request: str) -> tuple[int, str]:
    """How bad a sign the rehearsal is, from 0 to 2, and why."""
    if rehearsal.doubts or rehearsal.stopped_by:
        return 0, ""  # the real run may go otherwise
    error = "\n".join(rehearsal.errors.strip().splitlines()[:2])[:200]
    changes = [change for change in rehearsal.changes if change.kind != "metadata" and "/.git/" not in change.path]
    if error and (rehearsal.status or not (rehearsal.output.strip() or rehearsal.changes)):
        return 2, error
    if changes and _ONLY_ASKS.match(request) and ">" not in request:
        return 2, "it changes files, and the request only asks to see something"
    if not rehearsal.changes and _WANTS_A_CHANGE.match(request):
        return 1, "it changes nothing"
    return (1, "it prints nothing") if not rehearsal.changes and rehearsal.output.strip() in ("", "0") else (0, "")


def _paths(rating: Rating, action: str = "") -> list[str]:
    """Those that the rules know to be changed, unlike the mere arguments of a program."""
    known = {finding.path for step in rating.steps for finding in step.findings if finding.about == "path"}
    paths = (path for step in rating.steps for done, path in step.paths if action in ("", done) and path in known)
    return list(dict.fromkeys(paths))


def _is_named(path: str, request: str) -> bool:
    """Never so for a search, whose unknown folders the rating writes as "…"."""
    is_said = any(mention.text in path for mention in mentions_in(request))
    return "…" not in path and (is_said or posixpath.basename(path) in request.split())
