- id: reviewer
  name: reviewer
  description: Reviews the commits of a push against the team's rules.
  entry: reviewer hook run
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
