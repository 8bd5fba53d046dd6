# Tests that pass whatever the code does, or fail at random.
version: 1
rules:
  - id: test-cannot-fail
    severity: medium
    graded: true
    paths: &tests ["test_*.py", "*_test.*", "*.test.*", "*.spec.*", "*Test.*", "*Tests.*", "test/", "tests/", "__tests__/"]
    description: A test must be able to fail; its assertions must run, and must check the code and not the test's own mock.
    why: It counts as coverage and guards nothing.
    examples:
      bad:
        - |
          def test_rejects_a_negative_amount():
              try:
                  withdraw(-1)
              except ValueError as error:
                  assert "negative" in str(error)
      good:
        - |
          def test_rejects_a_negative_amount():
              with pytest.raises(ValueError, match="negative"):
                  withdraw(-1)

  - id: test-switched-off
    severity: medium
    graded: true
    paths: *tests
    description: Do not skip a test, or remove or loosen an assertion, without a stated reason.
    why: A failing test that is silenced hides the fault that it found.
    examples:
      bad:
        - |
          @pytest.mark.skip
          def test_total():
              assert total([1, 2]) == 3
      good:
        - |
          @pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
          def test_key_is_private(key_file):
              assert key_file.stat().st_mode & 0o077 == 0

  - id: flaky-test
    severity: low
    paths: *tests
    description: A test must not depend on sleeping, the clock, unseeded chance, the network or the order of tests.
    why: A test that fails now and then teaches everyone to run it again and look away.
    examples:
      bad:
        - |
          def test_job_finishes(pool):
              job = pool.submit(work)
              time.sleep(0.1)
              assert job.done()
      good:
        - |
          def test_job_finishes(pool):
              assert pool.submit(work).result() == "done"

  - id: mock-assertion-not-called
    severity: medium
    paths: *tests
    languages: [python]
    description: This checks nothing, since a mock's attribute is always true. Call one of its `assert_` methods.
    why: The test passes whether or not the call was made.
    pattern:
      kind: attribute
      any:
        - has: {field: attribute, regex: '^assert_(not_)?(called|awaited)'}
          inside: {any: [{kind: expression_statement}, {kind: assert_statement}]}
        - has: {field: attribute, regex: '^(called|awaited)_(once|with)'}
    examples:
      bad: ["send.assert_called_once", "assert send.called_once_with(order)"]
      good: ["send.assert_called_once_with(order)", "assert send.called"]
