"""The `Host` of whichever shell is in front."""

from pathlib import Path
from typing import cast

from aish.executor.live import LiveBash
from aish.executor.live_host import HistoryRecorder, LiveHost
from aish.executor.shells import Shell


class _FrontHost:
    """Each shell has a host of its own, so nothing that was learnt of one is taken for true of another."""

    def __init__(self, bash: LiveBash, record: HistoryRecorder, cache_dir: Path | None) -> None:
        self._bash = bash
        self._record = record
        self._cache_dir = cache_dir
        self._hosts: dict[Shell, LiveHost] = {}

    def __getattr__(self, name: str) -> object:
        if (shell := self._bash.shell) not in self._hosts:
            self._hosts[shell] = self._host_of(shell)
            self._hosts[shell].cache_dir = self._cache_dir
        return getattr(self._hosts[shell], name)

    def _host_of(self, shell: Shell) -> LiveHost:
        if shell.pid:
            return LiveHost(self._bash, self._record)
        from aish.executor.remote_host import RemoteHost

        return RemoteHost(self._bash, self._record, shell.name)


def front_host(bash: LiveBash, record: HistoryRecorder, cache_dir: Path | None) -> LiveHost:
    """Look its methods up at each use: one that is kept stays with its shell."""
    return cast(LiveHost, _FrontHost(bash, record, cache_dir))
