# Holes and false greens in GitHub Actions.
version: 1
rules:
  - id: workflow-script-injection
    severity: high
    graded: true
    paths: &workflows ["**/.github/workflows/*.yml", "**/.github/workflows/*.yaml", "action.yml", "action.yaml"]
    languages: [yaml]
    ask_model: true
    description: >-
      Text that outsiders write, such as a title, body or branch name, must not be expanded into a script, directly or
      through an output. Pass it in `env` and quote the variable.
    why: An expression is pasted in before the shell reads the script, so a title can run commands with the job's token.
    pattern:
      kind: block_mapping_pair
      all:
        - has: {field: key, regex: "^(run|script)$"}
        - has:
            field: value
            regex: '\$\{\{\s*github\.(head_ref|event\.((issue|pull_request|discussion|comment|review)\.(title|body)|pull_request\.head\.(ref|label)|head_commit\.message|workflow_run\.head_branch))\s*\}\}'
    examples:
      bad:
        - |
          steps:
            - run: echo "${{ github.event.issue.title }}"
      good:
        - |
          steps:
            - run: echo "$TITLE"
              env:
                TITLE: ${{ github.event.issue.title }}

  - id: workflow-runs-untrusted-code
    severity: high
    graded: true
    paths: *workflows
    description: >-
      A job started by pull_request_target, workflow_run or issue_comment must not build, install or run a pull
      request's code.
    why: Those jobs hold the secrets and a token that can write, also for a fork.
    examples:
      bad:
        - |
          on: pull_request_target
          jobs:
            test:
              runs-on: ubuntu-latest
              steps:
                - uses: actions/checkout@v4
                  with: {ref: "${{ github.event.pull_request.head.sha }}"}
                - run: make test
      good:
        - |
          on: pull_request
          jobs:
            test:
              runs-on: ubuntu-latest
              steps:
                - uses: actions/checkout@v4
                - run: make test

  - id: workflow-hides-failure
    severity: medium
    graded: true
    paths: *workflows
    description: >-
      A failed check must fail the run and stop a release: not lost in a pipe without pipefail, `|| true`,
      `continue-on-error` or `if: always()`.
    why: The run is green while the tests are red.
    examples:
      bad:
        - |
          steps:
            - run: pytest | tee test.log
      good:
        - |
          steps:
            - run: pytest | tee test.log
              shell: bash

  - id: workflow-stale-cache
    severity: low
    paths: *workflows
    description: A cache key must change when what it caches does, as by a hash of the lock file.
    why: An entry is never overwritten, so a fixed key serves the first contents until it is evicted.
    examples:
      bad:
        - |
          steps:
            - uses: actions/cache@v4
              with: {path: node_modules, key: modules}
      good:
        - |
          steps:
            - uses: actions/cache@v4
              with: {path: node_modules, key: "modules-${{ runner.os }}-${{ hashFiles('package-lock.json') }}"}
