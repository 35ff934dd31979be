"""A folder to put on PYTHONPATH, where it makes every Python in a copy use the copy."""
