"""`manifest.dsse.json`: the manifest in a DSSE envelope, signed with OpenSSH Ed25519 keys."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from chexprov.errors import InputError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

ENVELOPE = "manifest.dsse.json"
PAYLOAD_TYPE = "application/vnd.in-toto+json"
_MAKE_ONE = "`ssh-keygen -t ed25519` makes a pair"


class NeedsPassphrase(InputError):
    """The private key is encrypted."""


@dataclass(frozen=True)
class Envelope:
    """Exact bytes, and their signatures by key id."""

    payload: bytes
    signatures: dict[str, bytes]

    @classmethod
    def parse(cls, data: bytes) -> "Envelope":
        """Raises ValueError if it is no envelope of an in-toto Statement."""
        try:
            document = json.loads(data)
            if document["payloadType"] != PAYLOAD_TYPE:
                raise ValueError("another payload type")
            signatures = {one["keyid"]: _decoded(one["sig"]) for one in document["signatures"]}
            return cls(_decoded(document["payload"]), signatures)
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(error) from error

    def to_bytes(self) -> bytes:
        signatures = [{"keyid": name, "sig": _encoded(sig)} for name, sig in sorted(self.signatures.items())]
        document = {"payloadType": PAYLOAD_TYPE, "payload": _encoded(self.payload), "signatures": signatures}
        return (json.dumps(document, indent=1) + "\n").encode()

    @property
    def _message(self) -> bytes:
        """DSSE's pre-authentication encoding."""
        return b"DSSEv1 %d %b %d %b" % (
            len(PAYLOAD_TYPE),
            PAYLOAD_TYPE.encode(),
            len(self.payload),
            self.payload,
        )

    def signed(self, key: "Ed25519PrivateKey") -> "Envelope":
        return replace(self, signatures=self.signatures | {key_id(key.public_key()): key.sign(self._message)})

    def is_signed_by(self, key: "Ed25519PublicKey") -> bool:
        """A key id is only a hint, so every signature is tried."""
        from cryptography.exceptions import InvalidSignature

        for signature in self.signatures.values():
            try:
                key.verify(signature, self._message)
            except InvalidSignature:
                continue
            return True
        return False


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decoded(text: str) -> bytes:
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)


def key_id(key: "Ed25519PublicKey") -> str:
    """The id that securesystemslib gives the key, so that in-toto's tools find its signature."""
    described = {
        "keytype": "ed25519",
        "keyval": {"public": key.public_bytes_raw().hex()},
        "scheme": "ed25519",
    }
    return hashlib.sha256(json.dumps(described, separators=(",", ":")).encode()).hexdigest()


def fingerprint(key: "Ed25519PublicKey") -> str:
    """What `ssh-keygen -l` shows."""
    from cryptography.hazmat.primitives import hashes, serialization

    return "SHA256:" + _encoded(serialization.ssh_key_fingerprint(key, hashes.SHA256())).rstrip("=")


def public_key(data: bytes, name: str) -> "Ed25519PublicKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    try:
        key = load_ssh_public_key(data.strip())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(name, f"this is no OpenSSH Ed25519 public key; give the .pub file ({_MAKE_ONE})")
    return key


def private_key(data: bytes, name: str, passphrase: str | None) -> "Ed25519PrivateKey":
    from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    try:
        key = load_ssh_private_key(data, None)
    except TypeError:
        if not passphrase:
            raise NeedsPassphrase(name, "the key has a passphrase; set CHEXPROV_PASSPHRASE to it") from None
        try:
            key = load_ssh_private_key(data, passphrase.encode())
        except (ValueError, InvalidTag):
            raise InputError(name, "the passphrase is wrong") from None
    except UnsupportedAlgorithm as error:
        if cipher := re.search(r"cipher: b?'?([\w@.-]+)", str(error)):
            cause = f"the key is encrypted with the cipher {cipher[1]}, which chexprov cannot decrypt"
            remedy = f"`ssh-keygen -p -Z aes256-ctr -f {name}` encrypts the same key with one that it can"
            raise InputError(name, f"{cause}; {remedy}") from None
        key = None
    except ValueError:
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(
            name, f"this is no OpenSSH Ed25519 private key; give the file without .pub ({_MAKE_ONE})"
        )
    return key
