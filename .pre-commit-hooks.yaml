# The first two run on every commit: a solver in any language, a data file or a deletion can
# change the physics, and pre-commit passes no deleted files.
- id: physverify
  name: physverify
  description: Check the simulation's physics, in an environment that pre-commit makes.
  entry: physverify run --cached
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: physverify-system
  name: physverify
  description: Check the simulation's physics, with the physverify that is on PATH.
  entry: physverify run --cached
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: physverify-scan
  name: physverify scan
  description: Read the changed sources for wrong tables, stencils, constants and grid spacings.
  entry: physverify scan
  language: python
  files: (?i)\.(py|jl|c|h|cc|cpp|cxx|hh|hpp|hxx|cu|cuh|f90|f95|f03|f08|f|for|f77)$
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
