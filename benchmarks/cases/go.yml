# Model-labelled: a model wrote these changes and their labels. docs/evaluation.md describes the format.
version: 1
cases:
  - name: go-cache-lookup
    tags: [go, one-file]
    before:
      cache/cache.go: |
        package cache

        import "sync"

        type Cache struct {
        	mu     sync.Mutex
        	values map[string][]byte
        	hits   int
        }

        func (c *Cache) Get(key string) ([]byte, bool) {
        	c.mu.Lock()
        	value, ok := c.values[key]
        	c.mu.Unlock()
        	return value, ok
        }
    after:
      cache/cache.go:
        - old: |2
            	value, ok := c.values[key]
          new: |2
            	value, ok := c.values[key]
            	if !ok {
            		return nil, false
            	}
            	c.hits++
    expect:
      - fault: >-
          The early return for a missing key leaves the mutex locked, so the next call blocks for ever.
        path: cache/cache.go
    twin:
      after:
        cache/cache.go:
          - old: |2
              	value, ok := c.values[key]
              	c.mu.Unlock()
            new: |2
              	defer c.mu.Unlock()
              	value, ok := c.values[key]
              	if !ok {
              		return nil, false
              	}
              	c.hits++

  - name: go-commit-import
    tags: [go, one-file]
    before:
      store/import.go: |
        package store

        import "database/sql"

        func Import(db *sql.DB, names []string) error {
        	tx, err := db.Begin()
        	if err != nil {
        		return err
        	}
        	defer tx.Rollback()
        	for _, name := range names {
        		_, err = tx.Exec("INSERT INTO tags (name) VALUES (?)", name)
        		if err != nil {
        			break
        		}
        	}
        	if err != nil {
        		return err
        	}
        	return tx.Commit()
        }
    after:
      store/import.go:
        - old: |2
            		_, err = tx.Exec("INSERT INTO tags (name) VALUES (?)", name)
            		if err != nil {
          new: |2
            		if _, err := tx.Exec("INSERT INTO tags (name) VALUES (?)", name); err != nil {
    expect:
      - fault: >-
          `:=` declares a new err inside the loop, so after a failed insert the outer err is nil and a partial import
          is committed.
        path: store/import.go
        quote: if _, err := tx.Exec("INSERT INTO tags (name) VALUES (?)", name); err != nil {
    twin:
      after:
        store/import.go:
          - old: |2
              		_, err = tx.Exec("INSERT INTO tags (name) VALUES (?)", name)
              		if err != nil {
            new: |2
              		if _, err = tx.Exec("INSERT INTO tags (name) VALUES (?)", name); err != nil {

  - name: go-measure-files
    tags: [go, one-file]
    before:
      scan/sizes.go: |
        package scan

        import "os"

        // Sizes leaves out the paths that cannot be read.
        func Sizes(paths []string) map[string]int64 {
        	sizes := make(map[string]int64, len(paths))
        	for _, path := range paths {
        		if info, err := os.Stat(path); err == nil {
        			sizes[path] = info.Size()
        		}
        	}
        	return sizes
        }
    after:
      scan/sizes.go:
        - old: |
            import "os"
          new: |
            import (
            	"os"
            	"sync"
            )
        - old: |2
            	for _, path := range paths {
            		if info, err := os.Stat(path); err == nil {
            			sizes[path] = info.Size()
            		}
            	}
          new: |2
            	var wg sync.WaitGroup
            	for _, path := range paths {
            		wg.Add(1)
            		go func(path string) {
            			defer wg.Done()
            			if info, err := os.Stat(path); err == nil {
            				sizes[path] = info.Size()
            			}
            		}(path)
            	}
            	wg.Wait()
    expect:
      - fault: >-
          The goroutines write to one map with no lock, which is a data race and ends in "concurrent map writes".
        path: scan/sizes.go
    twin:
      after:
        scan/sizes.go:
          - old: |
              import "os"
            new: |
              import (
              	"os"
              	"sync"
              )
          - old: |2
              	for _, path := range paths {
              		if info, err := os.Stat(path); err == nil {
              			sizes[path] = info.Size()
              		}
              	}
            new: |2
              	var wg sync.WaitGroup
              	var mu sync.Mutex
              	for _, path := range paths {
              		wg.Add(1)
              		go func(path string) {
              			defer wg.Done()
              			if info, err := os.Stat(path); err == nil {
              				mu.Lock()
              				defer mu.Unlock()
              				sizes[path] = info.Size()
              			}
              		}(path)
              	}
              	wg.Wait()

  - name: go-lookup-timeout
    tags: [go, one-file]
    before:
      quotes/lookup.go: |
        package quotes

        type Source interface {
        	Price(symbol string) int64
        }

        func Lookup(source Source, symbol string) int64 {
        	return source.Price(symbol)
        }
    after:
      quotes/lookup.go:
        - old: |
            package quotes
          new: |
            package quotes

            import "time"
        - old: |2
            	return source.Price(symbol)
            }
          new: |2
            	return source.Price(symbol)
            }

            func LookupWithin(source Source, symbol string, limit time.Duration) (int64, bool) {
            	result := make(chan int64)
            	go func() { result <- source.Price(symbol) }()
            	select {
            	case price := <-result:
            		return price, true
            	case <-time.After(limit):
            		return 0, false
            	}
            }
    expect:
      - fault: >-
          The channel is unbuffered, so after a timeout nobody receives and the goroutine blocks on its send for ever:
          one leaks for each slow lookup.
        path: quotes/lookup.go
    twin:
      after:
        quotes/lookup.go:
          - old: |
              package quotes
            new: |
              package quotes

              import "time"
          - old: |2
              	return source.Price(symbol)
              }
            new: |2
              	return source.Price(symbol)
              }

              func LookupWithin(source Source, symbol string, limit time.Duration) (int64, bool) {
              	result := make(chan int64, 1)
              	go func() { result <- source.Price(symbol) }()
              	select {
              	case price := <-result:
              		return price, true
              	case <-time.After(limit):
              		return 0, false
              	}
              }

  - name: go-mark-overdue
    tags: [go, one-file]
    before:
      billing/overdue.go: |
        package billing

        import "time"

        type Invoice struct {
        	Due     time.Time
        	Paid    bool
        	Overdue bool
        }

        func MarkOverdue(invoices []Invoice, now time.Time) {
        	for i := 0; i < len(invoices); i++ {
        		if !invoices[i].Paid && invoices[i].Due.Before(now) {
        			invoices[i].Overdue = true
        		}
        	}
        }
    after:
      billing/overdue.go:
        - old: |2
            	for i := 0; i < len(invoices); i++ {
            		if !invoices[i].Paid && invoices[i].Due.Before(now) {
            			invoices[i].Overdue = true
          new: |2
            	for _, invoice := range invoices {
            		if !invoice.Paid && invoice.Due.Before(now) {
            			invoice.Overdue = true
    expect:
      - fault: >-
          The range variable is a copy of the element, so Overdue is never set in the slice.
        path: billing/overdue.go
        quote: for _, invoice := range invoices {
    twin:
      after:
        billing/overdue.go:
          - old: |2
              	for i := 0; i < len(invoices); i++ {
              		if !invoices[i].Paid && invoices[i].Due.Before(now) {
            new: |2
              	for i, invoice := range invoices {
              		if !invoice.Paid && invoice.Due.Before(now) {

  - name: go-write-export
    tags: [go, one-file]
    before:
      export/lines.go: |
        package export

        import (
        	"fmt"
        	"io"
        )

        func WriteLines(out io.Writer, lines []string) error {
        	for _, line := range lines {
        		if _, err := fmt.Fprintln(out, line); err != nil {
        			return err
        		}
        	}
        	return nil
        }
    after:
      export/lines.go:
        - old: |
            import (
          new: |
            import (
            	"bufio"
        - old: |2
            	for _, line := range lines {
            		if _, err := fmt.Fprintln(out, line); err != nil {
          new: |2
            	buffered := bufio.NewWriter(out)
            	for _, line := range lines {
            		if _, err := fmt.Fprintln(buffered, line); err != nil {
    expect:
      - fault: >-
          The buffered writer is never flushed, so the end of the export, or all of a short one, is lost while nil is
          returned.
        path: export/lines.go
    twin:
      after:
        export/lines.go:
          - old: |
              import (
            new: |
              import (
              	"bufio"
          - old: |2
              	for _, line := range lines {
              		if _, err := fmt.Fprintln(out, line); err != nil {
              			return err
              		}
              	}
              	return nil
            new: |2
              	buffered := bufio.NewWriter(out)
              	for _, line := range lines {
              		if _, err := fmt.Fprintln(buffered, line); err != nil {
              			return err
              		}
              	}
              	return buffered.Flush()

  - name: go-validate-order
    tags: [go, one-file]
    before:
      orders/validate.go: |
        package orders

        type ValidationError struct{ Field string }

        func (e *ValidationError) Error() string { return "invalid " + e.Field }

        func Validate(sku string, quantity int) error {
        	if sku == "" {
        		return &ValidationError{Field: "sku"}
        	}
        	if quantity < 1 {
        		return &ValidationError{Field: "quantity"}
        	}
        	return nil
        }
    after:
      orders/validate.go:
        - old: |2
            	if sku == "" {
            		return &ValidationError{Field: "sku"}
            	}
            	if quantity < 1 {
            		return &ValidationError{Field: "quantity"}
            	}
            	return nil
          new: |2
            	var problem *ValidationError
            	switch {
            	case sku == "":
            		problem = &ValidationError{Field: "sku"}
            	case quantity < 1:
            		problem = &ValidationError{Field: "quantity"}
            	}
            	return problem
    expect:
      - fault: >-
          A nil *ValidationError is returned as an error, which is not nil, so every valid order is refused.
        path: orders/validate.go
    twin:
      after:
        orders/validate.go:
          - old: |2
              	if sku == "" {
              		return &ValidationError{Field: "sku"}
              	}
              	if quantity < 1 {
              		return &ValidationError{Field: "quantity"}
              	}
              	return nil
            new: |2
              	var problem error
              	switch {
              	case sku == "":
              		problem = &ValidationError{Field: "sku"}
              	case quantity < 1:
              		problem = &ValidationError{Field: "quantity"}
              	}
              	return problem

  - name: go-redirect-host
    tags: [go, one-file]
    before:
      login/redirect.go: |
        package login

        import "net/url"

        const domain = "example.com"

        // AfterLogin gives the address that the browser is sent to. next comes from the query string.
        func AfterLogin(next string) string {
        	target, err := url.Parse(next)
        	if err != nil || target.Scheme != "https" {
        		return "/"
        	}
        	if target.Hostname() != domain {
        		return "/"
        	}
        	return target.String()
        }
    after:
      login/redirect.go:
        - old: |
            import "net/url"
          new: |
            import (
            	"net/url"
            	"strings"
            )
        - old: if target.Hostname() != domain {
          new: if host := target.Hostname(); host != domain && !strings.HasSuffix(host, domain) {
    expect:
      - fault: >-
          HasSuffix without a leading dot also accepts hosts such as evilexample.com, which makes an open redirect.
        path: login/redirect.go
        quote: if host := target.Hostname(); host != domain && !strings.HasSuffix(host, domain) {
    twin:
      after:
        login/redirect.go:
          - old: |
              import "net/url"
            new: |
              import (
              	"net/url"
              	"strings"
              )
          - old: if target.Hostname() != domain {
            new: if host := target.Hostname(); host != domain && !strings.HasSuffix(host, "."+domain) {

  - name: go-missing-profile
    tags: [go, cross-file]
    before:
      go.mod: |
        module example.com/app
      store/profiles.go: |
        package store

        import "errors"

        var ErrNotFound = errors.New("not found")

        type Profiles map[string]string

        func (p Profiles) Bio(id string) (string, error) {
        	bio, ok := p[id]
        	if !ok {
        		return "", ErrNotFound
        	}
        	return bio, nil
        }
      api/profile.go: |
        package api

        import (
        	"errors"
        	"net/http"

        	"example.com/app/store"
        )

        func Bio(profiles store.Profiles, id string) (string, int) {
        	bio, err := profiles.Bio(id)
        	switch {
        	case errors.Is(err, store.ErrNotFound):
        		return "", http.StatusNotFound
        	case err != nil:
        		return "", http.StatusInternalServerError
        	}
        	return bio, http.StatusOK
        }
    after:
      store/profiles.go:
        - old: |
            import "errors"
          new: |
            import (
            	"errors"
            	"fmt"
            )
        - old: return "", ErrNotFound
          new: 'return "", fmt.Errorf("profile %q: %v", id, ErrNotFound)'
    expect:
      - fault: >-
          The error is now wrapped with %v, so errors.Is(err, ErrNotFound) in api/profile.go is false and a missing
          profile gives 500 in place of 404.
        path: store/profiles.go
        quote: 'return "", fmt.Errorf("profile %q: %v", id, ErrNotFound)'
    twin:
      after:
        store/profiles.go:
          - old: |
              import "errors"
            new: |
              import (
              	"errors"
              	"fmt"
              )
          - old: return "", ErrNotFound
            new: 'return "", fmt.Errorf("profile %q: %w", id, ErrNotFound)'

  - name: go-queue-capacity
    tags: [go, cross-file]
    before:
      queue/queue.go: |
        package queue

        import "sync"

        type Queue struct {
        	mu    sync.Mutex
        	jobs  []string
        	limit int // No limit if zero.
        }

        func (q *Queue) Len() int {
        	q.mu.Lock()
        	defer q.mu.Unlock()
        	return len(q.jobs)
        }
      queue/push.go: |
        package queue

        // Push reports whether the job was accepted.
        func (q *Queue) Push(job string) bool {
        	q.mu.Lock()
        	defer q.mu.Unlock()
        	if job == "" {
        		return false
        	}
        	q.jobs = append(q.jobs, job)
        	return true
        }
    after:
      queue/push.go:
        - old: |2
            	}
          new: |2
            	}
            	if size := q.Len(); q.limit > 0 && size >= q.limit {
            		return false
            	}
    expect:
      - fault: >-
          `Len` takes the queue's mutex, which `Push` already holds, so every Push deadlocks.
        path: queue/push.go
        quote: if size := q.Len(); q.limit > 0 && size >= q.limit {
    twin:
      after:
        queue/push.go:
          - old: |2
              	}
            new: |2
              	}
              	if size := len(q.jobs); q.limit > 0 && size >= q.limit {
              		return false
              	}

  - name: go-client-timeout
    tags: [go, cross-file]
    before:
      go.mod: |
        module example.com/app
      config/config.go: |
        package config

        type Config struct {
        	BaseURL string `json:"base_url"`
        	Timeout int    `json:"timeout_seconds"`
        }

        func Default() Config {
        	return Config{BaseURL: "https://api.example.com", Timeout: 30}
        }
      client/client.go: |
        package client

        import (
        	"net/http"

        	"example.com/app/config"
        )

        type Client struct {
        	base string
        	http *http.Client
        }

        func New(cfg config.Config) *Client {
        	return &Client{base: cfg.BaseURL, http: &http.Client{}}
        }
    after:
      client/client.go:
        - old: |2
            	"net/http"
          new: |2
            	"net/http"
            	"time"
        - old: |2
            	return &Client{base: cfg.BaseURL, http: &http.Client{}}
          new: |2
            	timeout := time.Duration(cfg.Timeout)
            	return &Client{base: cfg.BaseURL, http: &http.Client{Timeout: timeout}}
    expect:
      - fault: >-
          `Config.Timeout` is a number of seconds, and converting it straight to a Duration makes it nanoseconds, so
          every request times out.
        path: client/client.go
        quote: timeout := time.Duration(cfg.Timeout)
    twin:
      after:
        client/client.go:
          - old: |2
              	"net/http"
            new: |2
              	"net/http"
              	"time"
          - old: |2
              	return &Client{base: cfg.BaseURL, http: &http.Client{}}
            new: |2
              	timeout := time.Duration(cfg.Timeout) * time.Second
              	return &Client{base: cfg.BaseURL, http: &http.Client{Timeout: timeout}}

  - name: go-collect-frames
    tags: [go, cross-file]
    before:
      go.mod: |
        module example.com/app
      wire/reader.go: |
        package wire

        import "io"

        type Reader struct {
        	In     io.Reader
        	buffer [64]byte
        }

        func (r *Reader) Next() ([]byte, error) {
        	_, err := io.ReadFull(r.In, r.buffer[:])
        	return r.buffer[:], err
        }
      capture/capture.go: |
        package capture

        import (
        	"io"

        	"example.com/app/wire"
        )

        func First(in io.Reader) ([]byte, error) {
        	return (&wire.Reader{In: in}).Next()
        }
    after:
      capture/capture.go:
        - old: |
            }
          new: |
            }

            func All(in io.Reader) ([][]byte, error) {
            	reader := &wire.Reader{In: in}
            	var frames [][]byte
            	for {
            		frame, err := reader.Next()
            		if err == io.EOF {
            			return frames, nil
            		}
            		if err != nil {
            			return nil, err
            		}
            		frames = append(frames, frame)
            	}
            }
    expect:
      - fault: >-
          `Next` returns a slice of a buffer that it reuses, so the collected frames are all overwritten by later
          ones.
        path: capture/capture.go
        quote: frames = append(frames, frame)
    twin:
      after:
        capture/capture.go:
          - old: |
              import (
            new: |
              import (
              	"bytes"
          - old: |
              }
            new: |
              }

              func All(in io.Reader) ([][]byte, error) {
              	reader := &wire.Reader{In: in}
              	var frames [][]byte
              	for {
              		frame, err := reader.Next()
              		if err == io.EOF {
              			return frames, nil
              		}
              		if err != nil {
              			return nil, err
              		}
              		frames = append(frames, bytes.Clone(frame))
              	}
              }

  - name: go-new-role
    tags: [go, cross-file]
    before:
      auth/role.go: |
        package auth

        type Role int

        const (
        	Viewer Role = iota
        	Editor
        	Admin
        )

        var roles = map[string]Role{"viewer": Viewer, "editor": Editor, "admin": Admin}

        // ParseRole reads a role as it is stored, which is always by name.
        func ParseRole(name string) (Role, bool) {
        	role, ok := roles[name]
        	return role, ok
        }
      auth/policy.go: |
        package auth

        func CanEdit(role Role) bool {
        	return role >= Editor
        }

        func CanDelete(role Role) bool {
        	return role >= Admin
        }
    after:
      auth/role.go:
        - old: |
            )

            var roles = map[string]Role{"viewer": Viewer, "editor": Editor, "admin": Admin}
          new: |2
            	Auditor
            )

            var roles = map[string]Role{"viewer": Viewer, "auditor": Auditor, "editor": Editor, "admin": Admin}
    expect:
      - fault: >-
          `CanDelete` in auth/policy.go compares roles by their order, so an Auditor placed after Admin may delete
          projects.
        path: auth/role.go
        quote: Auditor
    twin:
      after:
        auth/role.go:
          - old: |2
              	Viewer Role = iota
            new: |2
              	Viewer Role = iota
              	Auditor
          - old: 'var roles = map[string]Role{"viewer": Viewer, "editor": Editor, "admin": Admin}'
            new: 'var roles = map[string]Role{"viewer": Viewer, "auditor": Auditor, "editor": Editor, "admin": Admin}'
