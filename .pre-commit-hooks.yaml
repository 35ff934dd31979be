# Both hooks run on every commit: a solver in any language, a data file or a deletion can
# change the physics, and pre-commit passes no deleted files.
- id: physverify
  name: physverify
  description: Check the simulation's physics, in an environment that pre-commit makes.
  entry: physverify run
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: physverify-system
  name: physverify
  description: Check the simulation's physics, with the physverify that is on PATH.
  entry: physverify run
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
