"""Proofs that a rewrite changes nothing, and the patch lab. An ordinary run imports none of it."""
