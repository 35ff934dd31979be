"""Assertions on any table, with no card."""
