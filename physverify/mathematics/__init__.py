"""Pure numerics: the order judge, round-off and the reference solution. No I/O."""
