# Faults that are particular to Python, and that ruff's usual rules do not see.
version: 1
rules:
  - id: spent-iterator
    severity: medium
    graded: true
    languages: [python]
    description: A generator, map, filter, zip, cursor or file is used up by one pass; do not read it a second time.
    why: The second pass sees nothing and raises no error.
    examples:
      bad:
        - |
          def spread(rows):
              prices = (row.price for row in rows)
              return sum(prices), len(list(prices))
      good:
        - |
          def spread(rows):
              prices = [row.price for row in rows]
              return sum(prices), len(prices)

  - id: shared-list-items
    severity: medium
    languages: [python]
    description: Multiplying a list repeats one object, so every row is the same row. Use a comprehension.
    why: A write to one row shows up in all of them.
    pattern:
      any:
        - pattern: "[$ITEM] * $COUNT"
        - pattern: dict.fromkeys($KEYS, $ITEM)
    constraints:
      ITEM:
        any:
          - kind: list
          - kind: dictionary
          - pattern: set()
          - {kind: binary_operator, has: {field: left, kind: list}}
    examples:
      bad: ["grid = [[0] * width] * height", "groups = dict.fromkeys(names, [])"]
      good: ["grid = [[0] * width for _ in range(height)]", "row = [0] * width"]

  - id: falsy-is-not-missing
    severity: medium
    graded: true
    languages: [python]
    description: Where 0, an empty string or False is a valid value, test for a missing one with `is None`, not by truth.
    why: "`value or default` silently replaces a deliberate zero."
    examples:
      bad:
        - |
          def attempts(retries: int | None) -> int:
              """With 0 retries there is one attempt."""
              return 1 + (retries or 3)
      good:
        - |
          def attempts(retries: int | None) -> int:
              """With 0 retries there is one attempt."""
              return 1 + (3 if retries is None else retries)

  - id: unawaited-coroutine
    severity: high
    graded: true
    languages: [python]
    description: The result of calling an async function must be awaited, or handed to something that runs it.
    why: The work never happens, and the coroutine object is always true in a condition.
    examples:
      bad:
        - |
          async def is_admin(user):
              return "admin" in await user.roles()

          async def delete(user, account):
              if is_admin(user):
                  await account.delete()
      good:
        - |
          async def is_admin(user):
              return "admin" in await user.roles()

          async def delete(user, account):
              if await is_admin(user):
                  await account.delete()

  - id: mutated-shared-value
    severity: medium
    graded: true
    languages: [python]
    description: Do not change a module-level, cached or caller's list or dict where a private copy was meant.
    why: One call's data leaks into the next.
    examples:
      bad:
        - |
          DEFAULT_HEADERS = {"Accept": "application/json"}

          def headers_for(user):
              headers = DEFAULT_HEADERS
              headers["X-User"] = user.name
              return headers
      good:
        - |
          DEFAULT_HEADERS = {"Accept": "application/json"}

          def headers_for(user):
              return DEFAULT_HEADERS | {"X-User": user.name}
