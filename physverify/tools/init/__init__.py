"""`physverify init`: a first spec, and the files that run it on each edit, commit and merge."""
