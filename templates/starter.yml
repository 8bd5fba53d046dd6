# The team's rules for diff-reviewer. `reviewer rules check` validates this file.
version: 1

# Further packs: python, security, typescript, go, tests, github-workflows.
extends: [default]

# The lowest severity that blocks: high, medium, low or never.
fail_on: high

# exclude: ["docs/generated/**"]
# disable: [constant-naming]
# guidance: We do not add defensive None checks to internal calls.
# guidance_files: [CONTRIBUTING.md]

# rules:
#   - id: money-is-decimal
#     severity: high
#     paths: ["billing/**"]
#     blocking: false  # Reported but never gates, while you try it.
#     description: Amounts of money are Decimal, never float.
#     examples:
#       bad: ["total = float(price) * count"]
#       good: ["total = Decimal(price) * count"]
#   - id: no-print
#     severity: low
#     description: Use the logger.
#     languages: [python]
#     pattern: print($$$ARGS)
