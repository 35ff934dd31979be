"""Run a project's functions, commands and builds."""
