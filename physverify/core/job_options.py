"""What the running job asks of every check in this process. A worker sets these as it starts."""

from typing import Any

DEFAULT_SEARCH_TIMEOUT = 30.0
DEFAULT_BUILD_TIMEOUT = 600.0  # seconds; a real code's first build takes minutes

project_folders: list[str] = []  # of the project's own reference data, which wins over ours
search_timeout = DEFAULT_SEARCH_TIMEOUT  # seconds to find the cause of a failure; 0 for no search
other_keys: dict[str, dict[str, Any]] = {}  # by an entry's kind and name; None takes a key out
most_levels: int | None = None  # of a simulation, from the coarsest, in the search for a line
is_for_answers = False  # no claim is judged, as only what the runs give is wanted
