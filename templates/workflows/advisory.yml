# Comments on pull requests, and lets every finding through.
name: Review

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency: reviewer-${{ github.event.pull_request.number }}

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/diff-reviewer@main
        with:
          api-key: ${{ secrets.DEEPSEEK_API_KEY }}
          fail-on: never
          on-incomplete: warn
