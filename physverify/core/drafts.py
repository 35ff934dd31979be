"""Write a file whole or not at all, so that a full disk or a kill leaves no half of one."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def draft_of(path: str) -> Iterator[str]:
    """Give a new name beside a file, and move what is written there into the file's place.

    The name is random, as other processes may be writing the same file.
    """
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.physverify")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
