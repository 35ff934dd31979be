"""Compare a change with its base: what broke and on which line, and what was weakened."""
