"""The keys that sign the chain."""

import hmac
import re
from collections.abc import Iterable, Iterator

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

ADD_THE_KEY = "add the earlier secret to OUTPUT_QUALITY_AUDIT_KEYS or SECRET_KEY_FALLBACKS"


def _mac(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256")


class KeyRing:
    """The first secret signs, and all verify."""

    def __init__(self, secrets: Iterable[str | bytes]) -> None:
        # Derived, so that a SECRET_KEY never signs both a cookie and an entry.
        keys = [
            _mac(s.encode() if isinstance(s, str) else s, b"flask-output-quality audit key")
            for s in secrets
        ]
        # Copying one that is ready is quicker than starting from the key.
        self._signers = {
            _mac(key, b"key id").hex()[:16]: hmac.new(key, digestmod="sha256") for key in keys
        }
        self.signing_id = next(iter(self._signers))
        self._turns_secret = self.sign(b"turns-v1")

    def __contains__(self, key_id: object) -> bool:
        return key_id in self._signers

    def __iter__(self) -> Iterator[str]:
        """The ids, the signing key's first."""
        return iter(self._signers)

    def sign(self, message: bytes, key_id: str | None = None) -> str:
        signer = self._signers[key_id or self.signing_id].copy()
        signer.update(message)
        return signer.hexdigest()

    def private_key(self, key_id: str | None = None) -> Ed25519PrivateKey:
        """For checkpoints. It follows from the secret, so there is no second one to look after."""
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(self.sign(b"ed25519-v1", key_id)))

    def public_key(self, key_id: str | None = None) -> str:
        return self.private_key(key_id).public_key().public_bytes_raw().hex()

    def content_digest(self, content: str, key_id: str | None = None) -> str:
        return self.sign(f"content-v1\n{content}".encode(), key_id)

    def user_digest(self, user_id: str, key_id: str | None = None) -> str:
        message = f"user-v1\n{user_id}".encode("utf-8", "surrogatepass")
        return f"usr_{self.sign(message, key_id)[:32]}"

    def user_digests(self, user: str) -> list[str]:
        """What the log may have for a user, who is given by their id or by one of these."""
        digests = [self.user_digest(user, key_id) for key_id in self]
        return [user, *digests] if re.fullmatch("usr_[0-9a-f]{32}", user) else digests

    def turns_key(self, org_id: str, user_digest: str | None) -> bytes:
        """To put before the turns that are hashed."""
        return f"{self._turns_secret}{user_digest}\0{org_id}\0".encode()

    def reply_digest(self, event_id: str, text: str, key_id: str | None = None) -> str:
        """Proves later which text was scored. The id keeps equal replies from looking equal."""
        message = f"reply-v1\n{event_id}\n{text}"
        return self.sign(message.encode("utf-8", "surrogatepass"), key_id)
