"""A file's permissions in plain words."""

import re
import stat

from aish.programs.scripts import listed

_CLASSES = {"u": "the owner", "g": "the group", "o": "others"}
_RIGHTS = {"r": "read", "w": "write", "x": "execute", "X": "execute (only folders, and files that someone may execute)"}
_SPECIAL_BITS = {
    stat.S_ISUID: "setuid: it runs as its owner",
    stat.S_ISGID: "setgid: it runs as its group, or a folder passes its group on",
    stat.S_ISVTX: "sticky: in this folder only a file's owner may delete it",
}
_ACTION = r"([-+=])([ugo]|[rwxXst]*)"


def mode_in_words(mode: str, *, only_granted: bool = False) -> str:
    """An octal mode, or one clause of a symbolic one. "" if it is neither."""
    if re.fullmatch(r"0*[0-7]{1,4}", mode):
        return _octal(int(mode, 8), only_granted)
    if not (clause := re.fullmatch(rf"([ugoa]*)(?:{_ACTION})+", mode)):
        return ""
    classes = clause[1].replace("a", "ugo") or "ugo"
    who = "everyone" if set(classes) == set(_CLASSES) else listed([_CLASSES[each] for each in dict.fromkeys(classes)])
    actions = [_action(sign, rights, who, classes) for sign, rights in re.findall(_ACTION, mode)]
    return "; ".join(filter(None, actions)) + ("" if clause[1] else ", as far as the umask allows")


def umask_in_words(mask: str) -> str:
    if not re.fullmatch(r"0*[0-7]{1,3}", mask):
        return ""
    files, folders = (usual & ~int(mask, 8) for usual in (0o666, 0o777))
    return f"new folders get {folders:03o}, and new files {files:03o}: {_octal(files, False)}"


def _octal(mode: int, only_granted: bool) -> str:
    parts = []
    for who, shift in zip(_CLASSES.values(), (6, 3, 0), strict=True):
        rights = [_RIGHTS[letter] for letter, bit in zip("rwx", (4, 2, 1), strict=True) if mode >> shift & bit]
        if rights or not only_granted:
            parts.append(f"{who} may {listed(rights) or 'do nothing'}")
    return "; ".join([*parts, *(meaning for bit, meaning in _SPECIAL_BITS.items() if mode & bit)])


def _action(sign: str, letters: str, who: str, classes: str) -> str:
    if letters in _CLASSES:
        rights = f"do what {_CLASSES[letters]} may"
    else:
        rights = listed([_RIGHTS[letter] for letter in letters if letter in _RIGHTS], "or" if sign == "-" else "and")
    may = {"+": "may now", "-": "may no longer", "=": "may only"}[sign]
    subject = "nobody may any longer" if (who, sign) == ("everyone", "-") else f"{who} {may}"
    parts = [f"{subject} {rights}"] if rights else [f"{who} may do nothing"] * (sign == "=")
    for letter, owner, meaning in zip("sst", "ugo", _SPECIAL_BITS.values(), strict=True):
        if letter in letters and owner in classes:
            parts.append(f"no longer {meaning.partition(':')[0]}" if sign == "-" else meaning)
    return "; ".join(parts)
