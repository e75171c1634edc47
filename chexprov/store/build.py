"""A build on disk. Every file is checked against the manifest as it is read."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from chexprov.errors import InputError
from chexprov.store.envelope import ENVELOPE, Envelope, fingerprint, key_id
from chexprov.store.manifest import MANIFEST, Manifest

if TYPE_CHECKING:
    import polars as pl
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PAGE = "index.html"


class Damaged(InputError):
    """A build's file is not as it was written."""


class Build:
    def __init__(
        self,
        folder: Path,
        written: Mapping[str, bytes] | None = None,
        *,
        before_reading: Callable[[str], None] = lambda name: None,
    ) -> None:
        """Open the build in a folder.

        Args:
            written: The files of a build that was just written. It answers from those bytes, even if another
                replaces it.
            before_reading: Gets the name of each file that is about to be read, and may refuse it.
        """
        self.folder = folder
        self._written = written
        self._before_reading = before_reading
        name = str(folder / MANIFEST)
        try:
            self.manifest_bytes = self._bytes(MANIFEST)
        except OSError as error:
            cause = f"cannot be read: {error.strerror}; give the folder that `chexprov build --out` wrote"
            raise (Damaged if (folder / "tables").is_dir() else InputError)(name, cause) from error
        try:
            self.manifest = Manifest.model_validate(json.loads(self.manifest_bytes))
        except (ValueError, ValidationError) as error:
            cause = "is damaged, or is no manifest that this chexprov reads; build again or upgrade"
            raise Damaged(name, cause) from error
        if not self.manifest.is_intact(self.manifest_bytes):
            raise Damaged(name, "has changed since it was written; build again")
        self.digests = {subject.name: subject.digest.sha256 for subject in self.manifest.subject}

    def _bytes(self, name: str) -> bytes:
        self._before_reading(name)
        return self._written[name] if self._written else (self.folder / name).read_bytes()

    def read(self, name: str) -> bytes:
        try:
            data = self._bytes(name)
        except OSError as error:
            raise Damaged(str(self.folder / name), f"is missing ({error.strerror}); build again") from error
        if hashlib.sha256(data).hexdigest() != self.digests.get(name):
            raise Damaged(str(self.folder / name), "has changed since it was written; build again")
        return data

    def table(self, name: str) -> "pl.DataFrame":
        """A table or column that the build's version did not have yet is empty."""
        import polars as pl

        from chexprov_schemas import conform, from_rows

        empty = from_rows(name, [])
        if table_file(name) not in self.digests:
            return empty
        return conform(
            name, pl.concat([pl.read_parquet(io.BytesIO(self.read(table_file(name)))), empty], how="diagonal")
        )

    def columns(self, name: str) -> list[str]:
        """List the columns that the build's version of a table has."""
        import polars as pl

        return list(pl.read_parquet_schema(io.BytesIO(self.read(table_file(name)))))

    def envelope(self) -> Envelope | None:
        """Its signatures, if it is signed. They must be of this very manifest."""
        self._before_reading(ENVELOPE)
        path = self.folder / ENVELOPE
        if not path.exists():
            return None
        try:
            envelope = Envelope.parse(path.read_bytes())
        except (OSError, ValueError) as error:
            raise Damaged(str(path), "is no DSSE envelope of a manifest; sign again") from error
        if envelope.payload != self.manifest_bytes:
            raise Damaged(str(path), f"is of another manifest than {MANIFEST}; sign again")
        return envelope

    def changes(self) -> Iterator[str]:
        """Each file that is changed, missing or added."""
        for name in [*self.digests, ENVELOPE]:
            try:
                self.envelope() if name == ENVELOPE else self.read(name)
            except Damaged as damage:
                yield f"{name} {damage.cause.partition(';')[0]}"
        for name in sorted(files_in(self.folder) - {MANIFEST, ENVELOPE, *self.digests}):
            yield f"{name} is no part of the build"

    def doubt_about(self, key: "Ed25519PublicKey") -> str | None:
        """Why the manifest cannot be taken to be signed by `key`; None if it is."""
        try:
            envelope = self.envelope()
        except Damaged as damage:
            return f"{ENVELOPE} {damage.cause}"
        if envelope is None or not envelope.signatures:
            return f"the build is not signed: {ENVELOPE} {'has no signature' if envelope else 'is missing'}"
        if envelope.is_signed_by(key):
            return None
        if key_id(key) in envelope.signatures:
            return f"the signature of the key {fingerprint(key)} does not match the manifest"
        return f"the build is signed by another key than {fingerprint(key)}"

    def sign(self, key: "Ed25519PrivateKey") -> None:
        """Adds a signature to any that there are. The envelope appears whole or not at all."""
        if change := next((change for change in self.changes() if not change.startswith(ENVELOPE)), None):
            raise Damaged(str(self.folder), f"is not signed, since {change}; build again")
        try:
            envelope = self.envelope()
        except Damaged:
            envelope = None
        scratch = self.folder.resolve().with_name(
            f".{self.folder.resolve().name}.chexprov-{os.getpid()}.json"
        )
        try:
            scratch.write_bytes((envelope or Envelope(self.manifest_bytes, {})).signed(key).to_bytes())
            scratch.replace(self.folder / ENVELOPE)
        finally:
            scratch.unlink(missing_ok=True)


def table_file(name: str) -> str:
    return f"tables/{name}.parquet"


def is_litter(name: str) -> bool:
    """Return whether a file is one that Finder or Explorer leaves in the folders that it shows."""
    return name.lower() in (".ds_store", "thumbs.db", "desktop.ini") or name.startswith("._")


def files_in(folder: Path) -> set[str]:
    """List every file and link under a folder but litter, by its POSIX path from there."""
    entries = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in entries if not is_litter(path.name)}
