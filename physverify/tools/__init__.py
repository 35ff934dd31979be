"""What is built on the runner: review, mutate, scan, init and the lab."""
