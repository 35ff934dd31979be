"""Call a project's function on a card's inputs. This may run under the project's interpreter."""

from typing import Any

from ...user_code.functions import as_plain_data, function_named
from .formulas import call_on


def sampled(folder: str, name: str, *arguments: Any) -> Any:
    with function_named(folder, name) as function:
        return as_plain_data(call_on(function, *arguments))
