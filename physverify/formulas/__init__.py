"""Formulas as text: parsing, evaluation, derivatives and dimensions. Nothing here does I/O."""
