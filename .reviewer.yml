# The rules that this repository's own pull requests are reviewed against.
extends: [default, python, tests, github-workflows]
exclude: ["benchmarks/cases/**"] # Faulty on purpose.
guidance: >-
  This is a code-review bot. Strings in tests/ and the examples in rules/ hold faulty code on purpose.
  Input is checked where it enters; internal calls get no defensive checks.
rules:
  - id: no-false-green
    severity: high
    paths: ["reviewer/**", "action.yml"]
    description: >-
      A review that did not happen, or happened in part, must never end as a pass, exit 0 or a success status.
      An error may not be swallowed into an empty result.
    examples:
      bad:
        - |
          try:
              findings = ask_model(units)
          except TimeoutError:
              findings = []
      good:
        - |
          try:
              findings = ask_model(units)
          except TimeoutError as error:
              return failed(units, reason=str(error))
  - id: untrusted-text-stays-text
    severity: high
    paths: ["reviewer/**", "templates/**"]
    description: >-
      Text from a change, a comment or a model is escaped before it reaches a terminal, a log, Markdown, HTML,
      a command line or a query.
    examples:
      bad: ['click.echo(f"{finding.path}: {finding.message}")']
      good: ['click.echo(inert(f"{finding.path}: {finding.message}"))']
  - id: stored-formats-have-versions
    severity: medium
    paths: ["reviewer/**"]
    description: >-
      A change to anything that users store (settings, cache, index, reports, markers in comments) keeps old data
      readable or raises that format's version.
  - id: no-print
    severity: low
    paths: ["reviewer/**"]
    description: Reports go through click.echo and messages through console.warn, which escapes and masks them.
    languages: [python]
    pattern: print($$$ARGS)
    examples:
      bad: ["print(message)"]
      good: ["warn(message)"]
