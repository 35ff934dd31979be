"""A folder to put on `sys.path`, where it makes our package importable and nothing else."""
