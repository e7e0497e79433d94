"""Regular expressions for bash's quotes, for code that runs on each key or line and must not load a parser.

Compile them with re.DOTALL. They never backtrack, so they take linear time.
"""

import re

QUOTED = r"""\$'(?:[^'\\]++|\\.)*+'|'[^']*+'|"(?:[^"\\]++|\\.)*+\""""
# In a line that is still being typed: an escaped character, a quoted text, or a quote that is open to the end.
QUOTED_SO_FAR = rf"""\\.|{QUOTED}|['"].*"""
_CLOSED = r"""\\[^\n]|'[^']*'|"[^"\\`$]*"|\$\{\w+\}|\$\(\([^()]*\)\)|\$\([^()'"`#\\]*\)|\{\}"""
_MAY_BE_OPEN = r"""['"`({\\]|<<|\[\[|(\||&&)\s*(#.*)?$|\b(if|for|while|until|case|select|function)\b"""


def may_be_open(command: str) -> bool:
    """False only if bash would surely not wait for more."""
    return bool(re.search(_MAY_BE_OPEN, re.sub(_CLOSED, "_", command))) or ("'" in command and "\n" in command)
