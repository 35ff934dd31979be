"""A folder to put on PYTHONPATH, where it adds one module and nothing else."""
