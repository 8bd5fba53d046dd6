# Faults in Go that go vet lets through.
version: 1
rules:
  - id: error-lost
    severity: high
    graded: true
    languages: [go]
    description: A failure must not end as success, by a shadowed or wrong `err`, or `nil` returned from its branch.
    why: The caller goes on as if the data had been written.
    examples:
      bad:
        - |
          func save(path string, data []byte) (err error) {
              if err := os.WriteFile(path, data, 0o600); err != nil {
                  log.Print(err)
              }
              return err
          }
      good:
        - |
          func save(path string, data []byte) error {
              return os.WriteFile(path, data, 0o600)
          }

  - id: goroutine-leak
    severity: medium
    graded: true
    languages: [go]
    description: A goroutine must be able to end when its receiver gives up; buffer the channel or select on the context.
    why: Each abandoned send holds its goroutine and memory for good.
    examples:
      bad:
        - |
          func first(ctx context.Context, work func() int) int {
              result := make(chan int)
              go func() { result <- work() }()
              select {
              case value := <-result:
                  return value
              case <-ctx.Done():
                  return 0
              }
          }
      good:
        - |
          func first(ctx context.Context, work func() int) int {
              result := make(chan int, 1)
              go func() { result <- work() }()
              select {
              case value := <-result:
                  return value
              case <-ctx.Done():
                  return 0
              }
          }

  - id: unguarded-shared-write
    severity: high
    graded: true
    languages: [go]
    description: A map, slice or field that goroutines or handlers share is written only under a lock.
    why: A concurrent map write ends the whole process, and cannot be recovered.
    examples:
      bad:
        - |
          var hits = map[string]int{}

          func handle(w http.ResponseWriter, r *http.Request) { hits[r.Method]++ }
      good:
        - |
          var hits atomic.Int64

          func handle(w http.ResponseWriter, r *http.Request) { hits.Add(1) }

  - id: append-overwrites
    severity: medium
    graded: true
    languages: [go]
    description: Do not append to a slice that someone else still uses and keep both; clone it first.
    why: With spare capacity the two share one array, and the second append overwrites the first.
    examples:
      bad:
        - |
          func children(path []string) ([]string, []string) {
              return append(path, "left"), append(path, "right")
          }
      good:
        - |
          func children(path []string) ([]string, []string) {
              return append(slices.Clone(path), "left"), append(slices.Clone(path), "right")
          }

  - id: defer-in-loop
    severity: low
    languages: [go]
    paths: ["*.go", "!*_test.go"]  # A test's loop over its cases is short.
    description: A deferred call runs when the function ends, not the iteration. Move the loop's body into a function.
    why: Files and locks pile up until the loop is over.
    pattern:
      kind: defer_statement
      inside:
        kind: for_statement
        stopBy: {kind: func_literal}
    examples:
      bad:
        - |
          func touch(locks []*sync.Mutex) {
              for _, lock := range locks {
                  lock.Lock()
                  defer lock.Unlock()
              }
          }
      good:
        - |
          func touch(locks []*sync.Mutex) {
              for _, lock := range locks {
                  func() {
                      lock.Lock()
                      defer lock.Unlock()
                  }()
              }
          }
