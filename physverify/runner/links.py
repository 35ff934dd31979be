"""Links to files and folders, on systems where making one takes a right that users may lack."""

import contextlib
import os
import re
import shutil
import stat
import sys


def is_link(path: str) -> bool:
    """Count a junction too: `os.walk` and `os.remove` would reach real files through one."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            if os.lstat(path).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
    return os.path.islink(path)


def target_of(link: str) -> str:
    """Read a link, without the prefix that Windows puts before a drive."""
    return re.sub(r"^\\\\\?\\(?=\w:)", "", os.readlink(link))


def make_link(target: str, link: str) -> bool:
    """Make a link if that can be done, and say whether it was."""
    with contextlib.suppress(OSError):
        os.symlink(target, link)
    if sys.platform == "win32" and not is_link(link) and os.path.isdir(target):
        import _winapi

        with contextlib.suppress(OSError):
            _winapi.CreateJunction(target, link)  # which any user may
        if not is_link(link) and os.path.isdir(link):
            os.rmdir(link)
    return is_link(link)


def stand_in(target: str, link: str) -> None:
    """Put a copy of a file or a folder where a link to it could not be made."""
    if os.path.isdir(target) and not os.path.join(link, "").startswith(os.path.join(target, "")):
        shutil.copytree(target, link, ignore_dangling_symlinks=True, dirs_exist_ok=True)
    elif os.path.isfile(target):
        shutil.copy2(target, link)
    elif os.path.isfile(link):
        os.remove(link)
