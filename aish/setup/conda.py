"""Installs packages from conda-forge: conda.py PREFIX CACHE SPEC... It runs in the toolbox, and cannot import aish."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: str, cache: str, *specs: str) -> None:
    gateway, machine = rattler.Gateway(cache_dir=Path(cache, "index")), rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    await rattler.install(records, target_prefix=prefix, cache_dir=Path(cache, "packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    os._exit(0)  # a thread of rattler's may still be calling into Python, and crashes if that shuts down under it
