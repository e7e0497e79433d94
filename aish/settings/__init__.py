"""The settings in effect: the defaults, under the user's config.py, under the environment."""

import copy
import os
import pwd
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from aish.settings import defaults, values

DEFAULTS = {name: value for name, value in vars(defaults).items() if name.islower() and not name.startswith("_")}

# Files that the user may believe aish reads. Not config.py.bak and its like, which were put aside on purpose.
_LOOKALIKE = r"(?i)(config|conf|settings|aish|\.?aishrc|deny)(\.py)?(\.(py|txt|rtf|toml|ya?ml|json|ini|cfg|conf))? ?"


@dataclass(frozen=True)
class Settings:
    """The names in the first group are those of config.py, which explains them. Each one's type carries its check."""

    models: values.Models
    default_model: values.Name
    temperature: values.Temperature
    max_tokens: Annotated[int, values.at_least(1)]
    thinking: values.Flag
    discovery_ports: values.Ports
    retries: Annotated[int, values.at_least(0)]
    stall_seconds: values.Seconds
    warm_cache: values.Flag
    grounding: values.Flag
    repairs: Annotated[int, values.at_least(0)]
    compact_at: Annotated[int, values.at_least(2)]
    default_agent: values.OptionalName
    confirm_cmd: values.Flag
    auto_run: values.LevelName
    allow: values.Rules
    deny: values.Rules
    programs: values.Programs
    rehearse: values.Flag
    check_typed_commands: values.Flag
    mask_secrets: values.Flag
    max_turns: Annotated[int, values.at_least(1)]
    step_seconds: values.Seconds
    undo_max_bytes: values.Bytes
    undo_max_days: values.Days
    undo_project_bytes: values.Bytes
    state_dir: values.Folder
    agents_dir: values.Folder
    skills_dir: values.Folder

    config_dir: Path
    config_file: Path
    data_dir: Path  # for what --setup installs
    cache_dir: Path  # for what can be made again
    # The broker reads AISH_ENDPOINT, AISH_MODEL and the keys from here, once it knows which model is wanted.
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    setup: values.Setup = None
    sources: Mapping[str, str] = field(default_factory=dict)  # of the settings that are not at their defaults
    problems: tuple[str, ...] = ()
    always_ask: bool = False  # a fault in config.py may have cost a deny rule or a veto hook

    @property
    def warning(self) -> str | None:
        if not self.problems:
            return None
        more = f" (`aish --config` lists {len(self.problems) - 1} more)" if len(self.problems) > 1 else ""
        caution = ". Until it is fixed nothing runs unasked, since deny rules may be missing" if self.always_ask else ""
        return self.problems[0] + more + caution


CHECKS = {name: hint.__metadata__[0] for name, hint in Settings.__annotations__.items() if name in {*DEFAULTS, "setup"}}


def load_settings(environ: Mapping[str, str]) -> Settings:
    """A fault in config.py is reported in `warning`, and never raised."""
    home = _absolute(environ.get("HOME")) or _home_of_account()
    config_dir = (_absolute(environ.get("XDG_CONFIG_HOME")) or home / ".config") / "aish"
    state_dir = (_absolute(environ.get("XDG_STATE_HOME")) or home / ".local/state") / "aish"
    named = environ.get("AISH_CONFIG")
    path = _expand_home(named, home) if named else config_dir / "config.py"
    chosen: dict[str, Any] = copy.deepcopy(DEFAULTS) | {"sources": {}}
    lookalikes = [] if named else _lookalikes(path)
    is_out_of_reach = os.path.lexists(config_dir) and not os.access(config_dir, os.X_OK)  # such as a broken link
    if named or lookalikes or is_out_of_reach or os.path.lexists(path):
        from aish.settings.config_file import read_config_file

        chosen |= read_config_file(path, lookalikes)
    for name, usual, variable in (
        ("state_dir", state_dir, "XDG_STATE_HOME"),
        ("agents_dir", config_dir / "agents", "XDG_CONFIG_HOME"),
        ("skills_dir", config_dir / "skills", "XDG_CONFIG_HOME"),
    ):
        if not chosen[name] and _absolute(environ.get(variable)):
            chosen["sources"][name] = variable
        chosen[name] = config_dir / _expand_home(str(chosen[name]), home) if chosen[name] else usual
    config_file = path if path.is_absolute() else config_dir / "config.py"
    data_dir = (_absolute(environ.get("XDG_DATA_HOME")) or home / ".local/share") / "aish"
    chosen["cache_dir"] = (_absolute(environ.get("XDG_CACHE_HOME")) or home / ".cache") / "aish"
    return Settings(**chosen, config_dir=config_dir, config_file=config_file, data_dir=data_dir, environ=dict(environ))


def _lookalikes(path: Path) -> list[Path]:
    try:
        files = [file for file in sorted(path.parent.iterdir()) if re.fullmatch(_LOOKALIKE, file.name)]
        return [file for file in files if file.is_file() and not (path.exists() and file.samefile(path))]
    except OSError:
        return []


def _absolute(path: str | None) -> Path | None:
    """A relative path would lead into the working directory, where anyone may have left a config.py."""
    return Path(path) if path and os.path.isabs(path) else None


def _home_of_account() -> Path:
    try:
        return Path("/", pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return Path("/")


def _expand_home(path: str, home: Path) -> Path:
    return home / path[2:] if path == "~" or path.startswith("~/") else Path(path)
