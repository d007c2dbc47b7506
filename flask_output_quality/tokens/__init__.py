"""Admins' JWTs: decoding them with the host's key, and issuing them."""
