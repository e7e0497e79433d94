"""Gets llama.cpp and a model, side by side, and gives the command that serves one with the other."""

import fcntl
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from aish.errors import AishError
from aish.setup.engine import Engine, get_engine, options_of, tools_for
from aish.setup.hub import Hub, Source
from aish.setup.machine import Machine, amount
from aish.setup.places import Places, write_privately
from aish.setup.plan import Weights
from aish.setup.toolbox import CONVERTER, Toolbox

_IDLE_SECONDS = 15 * 60
_REDRAW_SECONDS = 0.25

# A follow-up mostly copies, and copied tokens are checked six at a time.
SPECULATION = {"--spec-type": "ngram-simple", "--spec-ngram-simple-size-n": 3, "--spec-ngram-simple-size-m": 6}


@contextmanager
def installing(places: Places) -> Iterator[None]:
    """One install at a time. A full disk becomes an error that says so."""
    try:
        places.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with places.setup_lock.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise AishError(f"another setup is at work in {places.root}", "wait for it to end") from None
            yield
    except OSError as error:
        cause = f"cannot write to {error.filename or places.root}: {error.strerror}"
        raise AishError(cause, "mend that and run this again, which goes on from there") from None


def check_room(places: Places, engine: Engine, weights: Weights) -> None:
    nearest = next(path for path in (places.root, *places.root.parents) if path.exists())
    fetched = sum(file.lstat().st_size for file in places.work.rglob("*"))
    if (free := shutil.disk_usage(nearest).free) < (needed := engine.disk + weights.disk - fetched):
        cause = f"that takes {amount(needed)} of disk, and {nearest} has {amount(free)} free"
        raise AishError(cause, "make room, or choose a smaller model with --weights")


def install(
    places: Places, machine: Machine, engine: Engine, weights: Weights, hub: Hub, show: Callable[[str], None]
) -> None:
    """`show` is given a line of progress a few times a second."""
    toolbox, progress = Toolbox(places), {"tools": "installing"}
    is_stopped = False

    def report(part: str, doing: str, share: float) -> None:
        if is_stopped:
            raise KeyboardInterrupt
        progress[part] = f"{doing} {share:.0%}"

    def get_tools() -> None:
        if tools := tools_for(engine) + CONVERTER * bool(weights.converted_size):
            toolbox.install(*tools)
        progress.clear()

    def get_llama_cpp() -> None:
        progress["llama.cpp"] = "downloading"
        get_engine(engine, places, machine, toolbox, partial(report, "llama.cpp", "compiling"))
        progress["llama.cpp"] = "ready"

    def get_model() -> None:
        if weights.source:
            _get_weights(weights, weights.source, places, hub, toolbox, partial(report, "model"))
        progress["model"] = "ready"

    places.work.mkdir(exist_ok=True)
    places.setup_log.unlink(missing_ok=True)
    with ThreadPoolExecutor() as pool:
        try:
            for stage in ([get_tools], [get_llama_cpp, get_model]):
                jobs = {pool.submit(job) for job in stage}
                while jobs:
                    done, jobs = wait(jobs, _REDRAW_SECONDS)
                    show(", ".join(f"{part}: {state}" for part, state in sorted(progress.items())))
                    for job in done:
                        job.result()
        finally:
            is_stopped = True
            toolbox.stop()
    shutil.rmtree(places.work)


def server_command(places: Places, machine: Machine, engine: Engine, weights: Path) -> list[str]:
    """All but the port. An option that an older llama-server lacks is left out."""
    if not places.key.exists():
        write_privately(places.key, secrets.token_hex(16))
    places.openings.mkdir(mode=0o700, exist_ok=True)
    needed = {"--model": weights, "--host": "127.0.0.1", "--api-key-file": places.key}
    wished: dict[str, object] = {
        "--ctx-size": 16384 if machine.gpu else 4096,  # a CPU needs minutes to read even this much
        "--batch-size": 2048 if machine.gpu else 256,  # progress is reported, and Ctrl-C noticed, between batches
        "--parallel": 1,  # slots share the context, and two long requests would both fail
        "--cache-ram": 1024,  # MB for the conversations of other shells
        "--sleep-idle-seconds": _IDLE_SECONDS,
        "--slot-save-path": places.openings,
    }
    known = options_of(engine.program)
    if SPECULATION.keys() <= set(known):
        wished |= SPECULATION
    options = needed | {name: value for name, value in wished.items() if name in known}
    return [str(engine.program), *(str(word) for option in options.items() for word in option)]


def _get_weights(
    weights: Weights, source: Source, places: Places, hub: Hub, toolbox: Toolbox, report: Callable[[str, float], None]
) -> None:
    places.models.mkdir(exist_ok=True)
    unfinished, checkpoint, done = places.work / "model.partial", places.work / "checkpoint", 0
    shutil.rmtree(checkpoint, ignore_errors=True)
    checkpoint.mkdir()
    for file in source.files:
        if source.is_checkpoint and file is next(it for it in source.files if it.name.endswith(".safetensors")):
            toolbox.script("reading the model", "convert.py", checkpoint)  # before gigabytes are fetched in vain
        on_size = partial(lambda before, size: report("downloading", (before + size) / source.size), done)
        path = hub.cached(source, file) or hub.download(file, places.work, on_size)
        (checkpoint / Path(file.name).name).symlink_to(path)
        done += file.size
    if source.is_checkpoint:
        words = (checkpoint, unfinished, weights.quantisation)
        toolbox.script("converting the model", "convert.py", *words, on_share=partial(report, "converting"))
    else:
        (shutil.move if path.is_relative_to(places.work) else shutil.copyfile)(path, unfinished)
    unfinished.replace(weights.file)
