"""Puts a build in its folder, whole or not at all."""

import ctypes
import errno
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from chexprov.errors import UsageError, listing
from chexprov.store.build import files_in
from chexprov.store.envelope import ENVELOPE
from chexprov.store.manifest import MANIFEST, Manifest

_STALE_SECONDS = 3600
_AT_FDCWD, _EXCHANGE = -100, 2


def require_replaceable(folder: Path, sources: Iterable[Path] = ()) -> None:
    """Refuse a folder that holds anything but an earlier build, or that is, holds or lies in a source."""
    try:
        folder.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            cause = "is a symbolic link in a loop, or lies beyond one"
            raise UsageError(f"{folder} {cause}; remove the link, or give --out a new folder") from None
    target = folder.resolve()
    for source in sources:
        if relation := _relation(target, source.resolve()):
            raise UsageError(
                f"{folder} {relation}, which a build would change; give --out a folder apart from the inputs"
            )
    if folder.exists():
        with _in_turn(target.parent):
            _require_only_a_build(folder)


def _relation(target: Path, source: Path) -> str | None:
    """Say how a folder overlaps a source. `samefile` also sees through a file system that ignores case."""

    def is_among(path: Path, others: Iterable[Path]) -> bool:
        return path.exists() and any(other.exists() and path.samefile(other) for other in others)

    if is_among(source, [target]):
        return "is a source of this project"
    if is_among(source, target.parents):
        return "lies in a source of this project"
    return "holds a source of this project" if is_among(target, source.parents) else None


@contextmanager
def _in_turn(parent: Path) -> Iterator[None]:
    """Lets one build at a time look at a folder and replace it, where the system locks folders."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, descriptor := os.open(parent, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _require_only_a_build(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UsageError(f"{folder} is a file; give --out a new folder")
    if folder.resolve() in (Path.cwd(), *Path.cwd().parents):
        raise UsageError(
            f"{folder} holds the current folder, and a build replaces it; give --out a new folder"
        )
    try:
        earlier = json.loads((folder / MANIFEST).read_bytes())
        ours = earlier["predicateType"] == Manifest.model_fields["predicateType"].default
        built = {MANIFEST, ENVELOPE, *(subject["name"] for subject in earlier["subject"])} if ours else set()
    except (OSError, ValueError, LookupError, TypeError):
        built = set()
    if foreign := sorted(files_in(folder) - built):
        raise UsageError(
            f"{folder} holds files that no build wrote ({listing(foreign, 3)}); "
            "move them, or give --out a new folder"
        )


def write_folder(folder: Path, outputs: Mapping[str, bytes]) -> None:
    """Writes the files beside `folder`, then swaps them in."""
    target = folder.resolve()
    prefix = f".{target.name}.chexprov-"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as scratch:
            fresh = Path(scratch, "new")
            for name, data in outputs.items():
                (fresh / name).parent.mkdir(parents=True, exist_ok=True)
                with (fresh / name).open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            with _in_turn(target.parent):
                _require_only_a_build(folder)
                _keep_access(target, fresh)
                _swap(fresh, target)
    except OSError as error:
        raise UsageError(
            f"cannot write {folder}: {error.strerror}; any earlier build there is whole"
        ) from error
    for left in target.parent.iterdir():  # by a build that was killed
        with suppress(OSError):
            if left.name.startswith(prefix) and time.time() - left.stat().st_mtime > _STALE_SECONDS:
                shutil.rmtree(left)


def _keep_access(target: Path, fresh: Path) -> None:
    """Give the new folder the group, mode and access lists of the one that it replaces."""
    if target.exists():
        if sys.platform != "win32":
            with suppress(OSError):  # only a member of the group may do this
                os.chown(fresh, -1, target.stat().st_gid)
        shutil.copystat(target, fresh)
        os.utime(fresh)


def _swap(fresh: Path, target: Path) -> None:
    """Leaves the new build at `target`, and the earlier one in the scratch folder."""
    if not target.exists():
        fresh.rename(target)
    elif not _exchange(os.fsencode(fresh), os.fsencode(target)):
        aside = target.rename(fresh.with_name("earlier"))
        try:
            fresh.rename(target)
        except BaseException:
            aside.rename(target)
            raise


def _exchange(first: bytes, second: bytes) -> bool:
    """Swaps two folders in one step, where the system can."""
    if sys.platform == "win32":
        return False
    system = ctypes.CDLL(None)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and system.renamex_np(first, second, _EXCHANGE) == 0
