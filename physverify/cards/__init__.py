"""Cards, which hold every physical assertion, and the checkers that apply them."""

# The folders of --cards and the configuration, in a process that runs a spec or a command.
project_folders: list[str] = []
