"""A signed head of the chain. Kept somewhere else, it reveals a tail that was cut off."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from flask_output_quality._util.times import to_text, utc_now
from flask_output_quality.errors import OutputQualityError

from .entry import canonical_json
from .keys import KeyRing

MAX_CHECKPOINT_BYTES = 16 * 1024 * 1024
_CHANGED = "the checkpoint's signature is wrong: it has been changed"


class BadCheckpoint(OutputQualityError, ValueError):
    pass


class Checkpoint(NamedTuple):
    sequence: int
    hmac: str
    timestamp: str
    key_id: str
    signature: str
    # The public part, which needs no secret to check. Checkpoints of version 0.1.0 have none.
    #: As `PlainChains.ends`.
    sha256_chains: dict[str, list[Any]] | None = None
    public_key: str | None = None
    public_signature: str | None = None

    @classmethod
    def of(
        cls, sequence: int, hmac: str, keys: KeyRing, chains: dict[str, list[Any]] | None = None
    ) -> "Checkpoint":
        unsigned = cls(sequence, hmac, to_text(utc_now()), keys.signing_id, "", chains)
        signed = unsigned._replace(signature=keys.sign(unsigned.signed_bytes()))
        if chains is None:
            return signed
        public_signature = keys.private_key().sign(signed.publicly_signed_bytes()).hex()
        return signed._replace(public_key=keys.public_key(), public_signature=public_signature)

    @classmethod
    def read(cls, document: bytes, keys: KeyRing) -> "Checkpoint":
        checkpoint = cls._parse(document)
        if checkpoint.key_id not in keys:
            raise BadCheckpoint(
                f"the checkpoint was signed with key {checkpoint.key_id!r}:"
                " add its secret to OUTPUT_QUALITY_AUDIT_KEYS"
            )
        if checkpoint.signature != keys.sign(checkpoint.signed_bytes(), checkpoint.key_id):
            raise BadCheckpoint(_CHANGED)
        if checkpoint.public_signature is not None:
            checkpoint._check_public_signature(keys.public_key(checkpoint.key_id))
        return checkpoint

    @classmethod
    def read_with_public_keys(cls, document: bytes, trusted: Collection[str]) -> "Checkpoint":
        checkpoint = cls._parse(document)
        if checkpoint.public_signature is None:
            raise BadCheckpoint(
                "the checkpoint has no public signature: it is from version 0.1.0, or was taken"
                " with --quick. Take a new one, or check it with `flask output-quality verify`"
            )
        # The key that a checkpoint names only picks among those that the auditor brought.
        if not isinstance(checkpoint.public_key, str) or checkpoint.public_key not in trusted:
            raise BadCheckpoint(
                "the checkpoint was signed with another key than the one given. If the secret has"
                " been rotated, `flask output-quality public-key --all` prints the earlier keys"
            )
        checkpoint._check_public_signature(checkpoint.public_key)
        return checkpoint

    def as_json(self) -> str:
        return json.dumps({k: v for k, v in self._asdict().items() if v is not None})

    def signed_bytes(self) -> bytes:
        return canonical_json(("checkpoint-v1", *self[:4])).encode()

    def publicly_signed_bytes(self) -> bytes:
        return canonical_json(("checkpoint-v2", *self[:4], self.sha256_chains)).encode()

    @classmethod
    def _parse(cls, document: bytes) -> "Checkpoint":
        try:
            checkpoint = cls(**json.loads(document))
            checkpoint.publicly_signed_bytes()
            if isinstance(checkpoint.key_id, str):
                return checkpoint
        except (ValueError, TypeError, RecursionError):
            pass
        raise BadCheckpoint("the checkpoint must be the one JSON object that `checkpoint` printed")

    def _check_public_signature(self, public_key: str) -> None:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        try:
            key.verify(bytes.fromhex(str(self.public_signature)), self.publicly_signed_bytes())
        except (InvalidSignature, ValueError):
            raise BadCheckpoint(_CHANGED) from None
