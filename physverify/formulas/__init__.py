"""Formulas as text: parsing, evaluation, derivatives and dimensions. No user's file is read."""
