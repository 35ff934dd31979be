"""After a failure: find the change that undoes it, and confirm that by a rerun."""
