"""Checks that call a function on many inputs: agreement, derivatives, symmetries and moments."""
