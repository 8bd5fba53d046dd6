# Faults in TypeScript and JavaScript that the compiler and ESLint's recommended rules let through.
version: 1
rules:
  - id: async-callback-ignored
    severity: medium
    languages: [typescript, javascript]
    description: forEach, filter, some, every and find do not wait for an async callback. Use for...of or Promise.all.
    why: The code runs on before the work is done, and a promise counts as true whatever it resolves to.
    pattern: $ITEMS.$METHOD($CALLBACK)
    constraints:
      METHOD: {regex: "^(forEach|filter|some|every|find|findIndex)$"}
      CALLBACK: {regex: '^async[\s(]'}
    examples:
      bad: ["orders.forEach(async (order) => { await save(order); });"]
      good: ["await Promise.all(orders.map(async (order) => { await save(order); }));"]

  - id: numbers-sorted-as-text
    severity: medium
    graded: true
    languages: [typescript, javascript]
    description: Sort numbers and dates with a comparator that returns a number.
    why: By default `sort` compares text, so 10 comes before 9.
    examples:
      bad: ["const ascending = (prices: number[]) => [...prices].sort();"]
      good: ["const ascending = (prices: number[]) => [...prices].sort((a, b) => a - b);"]

  - id: unchecked-response
    severity: medium
    graded: true
    languages: [typescript, javascript]
    description: Check the status of a `fetch` response before its body is used as a result.
    why: "`fetch` resolves on 404 and 500, so an error page flows on as data."
    examples:
      bad:
        - |
          export async function balance(): Promise<number> {
            const response = await fetch("/api/balance");
            return (await response.json()).amount;
          }
      good:
        - |
          export async function balance(): Promise<number> {
            const response = await fetch("/api/balance");
            if (!response.ok) throw new Error(`HTTP ${response.status}`);
            return (await response.json()).amount;
          }

  - id: promise-escapes-try
    severity: medium
    graded: true
    languages: [typescript, javascript]
    description: Inside `try`, await a promise whose failure the `catch` or `finally` is meant to follow.
    why: Without `await` the block is left first, so the handler never runs or the cleanup runs too early.
    examples:
      bad:
        - |
          async function load(url: string) {
            try { return fetch(url); } catch { return null; }
          }
      good:
        - |
          async function load(url: string) {
            try { return await fetch(url); } catch { return null; }
          }

  - id: state-changed-in-place
    severity: medium
    graded: true
    languages: [typescript, javascript]
    description: Do not change props, state or store values in place, as `push`, `sort`, `reverse` and `splice` do.
    why: The reference stays the same, so nothing renders again and other readers see the change.
    examples:
      bad:
        - |
          function useTags() {
            const [tags, setTags] = useState<string[]>([]);
            return (tag: string) => { tags.push(tag); setTags(tags); };
          }
      good:
        - |
          function useTags() {
            const [, setTags] = useState<string[]>([]);
            return (tag: string) => setTags((tags) => [...tags, tag]);
          }
