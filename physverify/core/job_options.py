"""What the running job asks of every check in this process. A worker sets these as it starts."""

from typing import Any

DEFAULT_SEARCH_TIMEOUT = 30.0
DEFAULT_BUILD_TIMEOUT = 600.0  # seconds; a real code's first build takes minutes

project_folders: list[str] = []  # of the project's own reference data, which wins over ours
search_timeout = DEFAULT_SEARCH_TIMEOUT  # seconds to find the cause of a failure; 0 for no search
other_keys: dict[str, dict[str, Any]] = {}  # by an entry's kind and name; None takes a key out
