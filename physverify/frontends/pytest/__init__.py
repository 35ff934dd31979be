"""The part of the pytest plugin that only a project with specs loads."""
