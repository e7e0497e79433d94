"""The words of a text that tell one task from another, reduced to stems and synonyms so that paraphrases match."""

import re

from aish.context.mentions import mentions_in

_FILLER = """
    a all also an and any are as at be been by calculate called can compute could current currently display do does each
    entire every find for found from get give has have i in inside into is it its list located me my named of on or out
    output please present print recursive recursively show than that the their them then there these this those to under
    use using was were what which whose with within you
"""
_PHRASES = {
    r"(?<!line )numbers? of": "count",
    r"line numbers?|lines numbered": "numbered line",
    r"(check|md5 |sha\d* )sums?": "checksum",
    r"(directory|folder) (tree|hierarchy)": "",
    r"sub[- ](?=director|folder)": "sub",
    r"(search|look)\w* for( all| the| a)* (?=(\w+ )?(file|director|folder))": "",
    r"\b(c|cpp|css|csv|html|java|jpg|js|json|log|pdf|php|png|python|text|txt|xml) (?=files)": "_extension ",
    r"(the )?(current|this) (working )?(directory|folder)": "here",
    r"(?<=_folder) +(directory|folder)|(directory|folder) +(?=_folder)|(?<=_file) +file|file +(?=_file)": " ",
    r"\bpids?\b": "process id",
    r"\bhostname": "host name",
    r"\busername": "user name",
    r"\bfilesystem": "file system",
    r"\bnon-": "not ",
    r"\bhow much\b": "",
    r"\b(ignor|exclud|skipp)ing (?=(empty|blank) lines)": "not ",
    r"\b\d+\b": "_number",
    r"(less|fewer) than": "smaller",
    r"(more|greater) than": "larger",
}
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "directory directories folder folders dir dirs",
        "subdirectory subdirectories subfolder subfolders",
        "delete deletes deleting remove removes removing removed erase",
        "create creates make generate",
        "count counts many",
        "largest biggest",
        "larger bigger greater",
        "link links symlink symlinks symbolic",
        "checksum checksums hash hashes md5 md5sum",
        "replace replaces replacing substitute",
        "information info details",
        "statistics stats",
        "usage utilization utilisation used",
        "last past",
        "string text pattern",
        "contain contains containing match matches matching",
        "except excluding exclude",
        "extract unpack decompress uncompress gunzip",
        "identical duplicate duplicates duplicated",
        "difference differences differ differing",
        "blank empty",
        "free left remaining",
        "name names filename filenames",
        "system machine computer",
        "cpu processor processors core cores",
        "memory ram",
    )
    for word in group.split()
}
_ENDING = re.compile(r"(?<=...)(ies|ied|ing|ed|es|(?<!s)s|ly|e|y)$")


def stem(word: str) -> str:
    """A doubled last letter goes, as "logged" has one. Not so in three letters, or "off" would be "of"."""
    return re.sub(r"(?<=..)(\D)\1$", r"\1", _ENDING.sub("", _SYNONYMS.get(word, word)))


_FILLER_STEMS = frozenset(map(stem, _FILLER.split()))


def terms(text: str) -> frozenset[str]:
    """A path or a quoted text counts only as its kind, such as `_folder`."""
    for mention in reversed(mentions_in(text)):
        text = f"{text[: mention.start]} _{mention.kind} {text[mention.end :]}"
    text = text.lower()
    for phrase, word in _PHRASES.items():
        text = re.sub(phrase, word, text)
    return frozenset(map(stem, re.findall(r"[^\W\d]\w+", text))) - _FILLER_STEMS
