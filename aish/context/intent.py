"""Whether a request plainly asks for a command. Where it is not plain, the model decides."""

import re

from aish.context.examples import nearest_examples
from aish.context.mentions import mentions_in

POLITE = (
    r"((please|now|then|also|just|(can|could|would) you|how (do|can) (i|we|you)|how to|i (want|need) to|"
    r"(?!apply)\w+ly),? )*"
)
DELETING = (
    r"delet|remov|\brm|clean|clear|purg|drop|prun|wip[ei]|eras|trash|discard|rid of|nuke|destroy|empt|truncat|"
    r"uninstall|throw|toss|free up|tidy|dedup|keep only|only keep|shred|unlink|reset|ditch|get rid"
)
_VERBS = (
    "add|append|archive|back up|calculate|change|check|clone|compress|compute|concatenate|convert|copy|count|create|"
    "decode|decompress|delete|display|download|dump|encode|extract|find|get|install|kill|list|locate|make|merge|mount|"
    "move|open|output|print|remove|rename|replace|restart|run|save|search|set|show|sort|split|start|stop|sync|"
    "uninstall|unpack|unzip|update|zip|amend|commit|export|gzip|rebase|restore|revert|squash|stash|strip|switch|tar"
)
# These order something too, but are too often nouns, or too vague, to show that a request wants a command.
_WEAK_VERBS = (
    "build|clean|confirm|empty|figure out|fix|give|go|have git|ignore|leave|link|lock|look|pack|point|pull|read|"
    "rebuild|reset|rotate|see|tag|tell|untar|untrack|verify|work out|write"
)
_ORDER = re.compile(rf"{POLITE}({_VERBS})s? (?!(it|that|them|sense|up)\b)", re.IGNORECASE)
_CHANGES = re.compile(
    rf"{POLITE}(add|append|apply|archive|back up|bump|change|chmod|comment|commit|compress|copy|create|delete|disable|"
    r"discard|drop|enable|get rid|gzip|install|keep|make|mark|move|push|put|remove|rename|repoint|replace|restore|run|"
    r"save|set|squash|stage|start|stash|strip|switch|tar|throw|truncate|turn|uncomment|undo|unpack|unzip|update|zip) ",
    re.IGNORECASE,
)
# After one of these, a word such as "review" or "typo" only names the thing to act on.
_ACTS = re.compile(
    rf"\s*{POLITE}(delete|remove|rename|move|copy|change|replace|merge|switch|revert|fix the \w+ in|"
    r"(show|find|which|what)( me)?( the)? commits?(?! message)) ",
    re.IGNORECASE,
)
_SIGNS_OF_WORDS = (
    r"why|expla\w+|describe|summari[sz]e|review|meaning|(does|do) .* mean|how \w+( \w+){0,3} works?",
    r"^what('s| is| are) an?|differences? between \w+ and \w+\W*$",
    r"^(tell me about|what does(?!.* (branch|commit|stash) (change|touch|contain)))",
    r"^(is it (safe|ok)|should i|draft|translate|hello|hi|thanks?)",
    r"^write an?(?!.* (file|to)\b)",
    r"wrong|bugs?|mistakes?|typos?|pros|reasons?|ideas?|advice|tips|examples? of|ways to|steps to",
    r"commit message|an? (changelog|e-?mail|essay|summary)|haiku|joke|poem|story",
    r"in (a|one) (sentence|paragraph)|in words",
)
_REFERS_BACK = re.compile(
    r"(?i)^(?:now|and|but|no|not|only|just|same|also|with|without|except|exclud\w+|including|skip|hide|since|"
    r"what about|how about|by|as|for|in)\b"
    r"|^\w+ (?:just|only|it|that|this)\b(?! (?:\w+ )?(?:file|folder|dir\w*|repo|project|branch|commit|machine)\b)"
    r"|^\w+ (?:just|only) the (?!\S*\.\w)|\b(?:only|as well)\W*$"
    r"|\b(?:them|those|these|ones|again|instead|too)\b|\b(?:that|in there|each one|the \w+ one)\W*$"
)
_FRAGMENT = re.compile(
    r"(?i)\bfirst(?:$|,)|\w+est to \w+est|^(?:top|first|last|bottom) \w+$"
    r"|^(?:split|group|broken|break)\w* (?:down )?(?:by|per) "
    r"|\b(?:reversed?|sorted|case|recursive(?:ly)?|readable|numbers)\b"
)
_WANTS_WORDS = re.compile(rf"(?<![./-])\b({'|'.join(_SIGNS_OF_WORDS)})(?![./_-]?\w)", re.IGNORECASE)


def wants_command(request: str) -> bool:
    request = request.strip()
    return "\n" not in request and bool(_ORDER.match(request)) and not wants_words(request)


def starts_with_order(text: str) -> bool:
    return bool(_CHANGES.match(f"{text} ") or re.match(rf"(?i){POLITE}({_VERBS}|{_WEAK_VERBS})(\s|$)", text))


def orders_a_change(request: str) -> bool:
    return bool(
        _CHANGES.match(request.strip()) or re.search(r"(?i), (should be|take it out|remove it|fix it)", request)
    )


def wants_words(request: str) -> bool:
    """Whether it plainly asks for an explanation or a text."""
    return not _ACTS.match(request) and bool(_WANTS_WORDS.search(re.sub(r"""(?<!\w)(["'`]).*?\1""", "", request)))


def is_general_question(request: str) -> bool:
    """A question that touches none of the shell work that the examples cover."""
    is_question = re.match(r"\s*(what|who|how|is|are|do|does|when|where)\b", request, re.IGNORECASE)
    return bool(is_question) and not wants_command(request) and not any(nearest_examples(request))


def goes_on(request: str) -> bool:
    """Whether it changes or builds on the last command, as "oldest first" and "gzip those" do."""
    request = request.strip()
    before_names = request[: mentions[0].start] if (mentions := mentions_in(request)) else request
    is_fragment = len(request.split()) <= 5 and bool(_FRAGMENT.search(request)) and not _ORDER.match(request)
    is_fragment |= request.endswith(" in there")
    return "\n" not in request and not wants_words(request) and (is_fragment or bool(_REFERS_BACK.search(before_names)))
