"""Compare what a code gives with what it gave before: in a stored file, or at the base."""
