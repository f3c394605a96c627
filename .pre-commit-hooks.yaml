- id: powermode-fixup
  name: powermode fixup
  description: Check what is staged, and repair it if it fails.
  entry: powermode fixup
  language: golang
  # It reads the index itself, in one process however many files there are.
  pass_filenames: false
  # A commit that only deletes files can break the checks too.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
