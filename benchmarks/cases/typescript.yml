# Model-labelled: a model wrote these changes and their labels. docs/evaluation.md describes the format.
version: 1
cases:
  - name: ts-save-drafts
    tags: [typescript, one-file]
    before:
      src/drafts.ts: |
        export interface Draft {
          id: string;
          body: string;
        }

        export interface DraftStore {
          all(): Draft[];
          clear(): void;
        }

        export async function flush(store: DraftStore, save: (draft: Draft) => Promise<void>): Promise<void> {
          for (const draft of store.all()) {
            await save(draft);
          }
          store.clear();
        }
    after:
      src/drafts.ts:
        - old: |2
              for (const draft of store.all()) {
                await save(draft);
              }
          new: |2
              store.all().forEach(async (draft) => {
                await save(draft);
              });
    expect:
      - fault: >-
          `forEach` does not wait for async callbacks, so the drafts are cleared before they are saved, and a failed
          save loses them.
        path: src/drafts.ts
        quote: store.all().forEach(async (draft) => {
    twin:
      after:
        src/drafts.ts:
          - old: |2
                for (const draft of store.all()) {
                  await save(draft);
                }
            new: |2
                await Promise.all(store.all().map((draft) => save(draft)));

  - name: ts-median-latency
    tags: [typescript, one-file]
    before:
      src/stats.ts: |
        export function mean(samples: readonly number[]): number {
          if (samples.length === 0) return NaN;
          return samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
        }
    after:
      src/stats.ts:
        - old: |
            }
          new: |
            }

            export function median(samples: readonly number[]): number {
              if (samples.length === 0) return NaN;
              const sorted = [...samples].sort();
              const middle = Math.floor(sorted.length / 2);
              return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
            }
    expect:
      - fault: >-
          `sort()` without a comparator orders numbers as text, so the median of [5, 10, 200] comes out as 200.
        path: src/stats.ts
        quote: const sorted = [...samples].sort();
    twin:
      after:
        src/stats.ts:
          - old: |
              }
            new: |
              }

              export function median(samples: readonly number[]): number {
                if (samples.length === 0) return NaN;
                const sorted = Float64Array.from(samples).sort();
                const middle = Math.floor(sorted.length / 2);
                return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
              }

  - name: ts-comment-author
    tags: [typescript, one-file]
    before:
      src/comments.ts: |
        export interface UserComment {
          authorName: string;
          text: string;
          likes: number;
        }

        export function renderComment(comment: UserComment): HTMLElement {
          const item = document.createElement("li");
          const header = document.createElement("header");
          header.textContent = comment.authorName;
          const body = document.createElement("p");
          body.textContent = comment.text;
          item.append(header, body);
          return item;
        }
    after:
      src/comments.ts:
        - old: header.textContent = comment.authorName;
          new: header.innerHTML = `<strong>${comment.authorName}</strong> wrote:`;
    expect:
      - fault: >-
          The author's name, which users choose, is put into innerHTML unescaped, which allows stored cross-site
          scripting.
        path: src/comments.ts
        quote: header.innerHTML = `<strong>${comment.authorName}</strong> wrote:`;
    twin:
      after:
        src/comments.ts:
          - old: |2
                header.textContent = comment.authorName;
            new: |2
                const author = document.createElement("strong");
                author.textContent = comment.authorName;
                header.append(author, " wrote:");

  - name: ts-valid-skus
    tags: [typescript, one-file]
    before:
      src/sku.ts: |
        export function isSku(text: string): boolean {
          return /^[A-Z]{3}-\d{4}$/.test(text);
        }

        export function invalidSkus(texts: string[]): string[] {
          return texts.filter((text) => !isSku(text));
        }
    after:
      src/sku.ts:
        - old: |
            export function isSku(text: string): boolean {
              return /^[A-Z]{3}-\d{4}$/.test(text);
          new: |
            const SKU = /^[A-Z]{3}-\d{4}$/g;

            export function isSku(text: string): boolean {
              return SKU.test(text);
    expect:
      - fault: >-
          A regular expression with the g flag keeps lastIndex between calls to test(), so every second valid SKU is
          rejected.
        path: src/sku.ts
    twin:
      after:
        src/sku.ts:
          - old: |
              export function isSku(text: string): boolean {
                return /^[A-Z]{3}-\d{4}$/.test(text);
            new: |
              const SKU = /^[A-Z]{3}-\d{4}$/;

              export function isSku(text: string): boolean {
                return SKU.test(text);

  - name: ts-stopwatch
    tags: [typescript, one-file]
    before:
      src/Stopwatch.tsx: |
        import { useEffect, useState } from "react";

        export function Stopwatch({ running }: { running: boolean }) {
          const [seconds, setSeconds] = useState(0);

          useEffect(() => {
            if (!running) return;
            const timer = setTimeout(() => setSeconds(seconds + 1), 1000);
            return () => clearTimeout(timer);
          }, [running, seconds]);

          return <time>{seconds} s</time>;
        }
    after:
      src/Stopwatch.tsx:
        - old: |2
                const timer = setTimeout(() => setSeconds(seconds + 1), 1000);
                return () => clearTimeout(timer);
              }, [running, seconds]);
          new: |2
                const timer = setInterval(() => setSeconds(seconds + 1), 1000);
                return () => clearInterval(timer);
              }, [running]);
    expect:
      - fault: >-
          The interval's callback keeps the first render's `seconds`, so the stopwatch stops at 1.
        path: src/Stopwatch.tsx
        quote: const timer = setInterval(() => setSeconds(seconds + 1), 1000);
    twin:
      after:
        src/Stopwatch.tsx:
          - old: |2
                  const timer = setTimeout(() => setSeconds(seconds + 1), 1000);
                  return () => clearTimeout(timer);
                }, [running, seconds]);
            new: |2
                  const timer = setInterval(() => setSeconds((elapsed) => elapsed + 1), 1000);
                  return () => clearInterval(timer);
                }, [running]);

  - name: ts-require-admin
    tags: [typescript, one-file]
    before:
      src/middleware.ts: |
        import type { NextFunction, Request, Response } from "express";

        export function requireAdmin(req: Request, res: Response, next: NextFunction): void {
          if (res.locals.user?.role === "admin") {
            next();
          } else {
            res.sendStatus(403);
          }
        }
    after:
      src/middleware.ts:
        - old: |2
              if (res.locals.user?.role === "admin") {
                next();
              } else {
                res.sendStatus(403);
              }
          new: |2
              if (res.locals.user?.role !== "admin") {
                res.status(403).json({ error: "Administrators only" });
              }
              next();
    expect:
      - fault: >-
          The middleware sends 403 and then still calls next(), so the admin handler runs for users who are not
          admins.
        path: src/middleware.ts
        quote: 'res.status(403).json({ error: "Administrators only" });'
    twin:
      after:
        src/middleware.ts:
          - old: |2
                if (res.locals.user?.role === "admin") {
                  next();
                } else {
                  res.sendStatus(403);
                }
            new: |2
                if (res.locals.user?.role !== "admin") {
                  res.status(403).json({ error: "Administrators only" });
                  return;
                }
                next();

  - name: ts-release-connection
    tags: [typescript, one-file]
    before:
      src/db.ts: |
        import type { Pool, PoolClient } from "pg";

        export async function withClient<T>(pool: Pool, work: (client: PoolClient) => Promise<T>): Promise<T> {
          const client = await pool.connect();
          try {
            const result = await work(client);
            return result;
          } finally {
            client.release();
          }
        }
    after:
      src/db.ts:
        - old: |2
                const result = await work(client);
                return result;
          new: |2
                return work(client);
    expect:
      - fault: >-
          Without `await`, `finally` releases the connection while the work is still running, so another request can
          take it in the middle.
        path: src/db.ts
        quote: return work(client);
    twin:
      after:
        src/db.ts:
          - old: |2
                  const result = await work(client);
                  return result;
            new: |2
                  return await work(client);

  - name: ts-remove-tag
    tags: [typescript, one-file]
    before:
      src/tags.ts: |
        export class TagList {
          private tags: string[] = [];

          add(tag: string): void {
            if (!this.tags.includes(tag)) this.tags.push(tag);
          }

          /** Does nothing if the tag is absent. */
          remove(tag: string): void {
            this.tags = this.tags.filter((other) => other !== tag);
          }

          toArray(): string[] {
            return [...this.tags];
          }
        }
    after:
      src/tags.ts:
        - old: |2
                this.tags = this.tags.filter((other) => other !== tag);
          new: |2
                const index = this.tags.indexOf(tag);
                if (index) this.tags.splice(index, 1);
    expect:
      - fault: >-
          `if (index)` is true for -1 and false for 0, so an absent tag removes the last tag and the first tag cannot
          be removed.
        path: src/tags.ts
        quote: if (index) this.tags.splice(index, 1);
    twin:
      after:
        src/tags.ts:
          - old: |2
                  this.tags = this.tags.filter((other) => other !== tag);
            new: |2
                  const index = this.tags.indexOf(tag);
                  if (index >= 0) this.tags.splice(index, 1);

  - name: ts-token-expiry
    tags: [typescript, cross-file]
    before:
      src/auth/session.ts: |
        export interface Session {
          userId: string;
          expiresAt: number;
        }

        export function createSession(userId: string, lifetime = 3600): Session {
          return { userId, expiresAt: Math.floor(Date.now() / 1000) + lifetime };
        }
      src/auth/current-user.ts: |
        import type { Session } from "./session";

        export function currentUser(sessions: Map<string, Session>, id: string): string | undefined {
          const session = sessions.get(id);
          return session?.userId;
        }
    after:
      src/auth/current-user.ts:
        - old: |2
              const session = sessions.get(id);
          new: |2
              const session = sessions.get(id);
              if (session && session.expiresAt <= Date.now()) {
                sessions.delete(id);
                return undefined;
              }
    expect:
      - fault: >-
          `expiresAt` is in seconds and Date.now() in milliseconds, so every session counts as expired and all users
          are signed out.
        path: src/auth/current-user.ts
        quote: if (session && session.expiresAt <= Date.now()) {
    twin:
      after:
        src/auth/current-user.ts:
          - old: |2
                const session = sessions.get(id);
            new: |2
                const session = sessions.get(id);
                if (session && session.expiresAt <= Date.now() / 1000) {
                  sessions.delete(id);
                  return undefined;
                }

  - name: ts-pay-invoice
    tags: [typescript, cross-file]
    before:
      src/ledger/transfer.ts: |
        import { db } from "./db";

        export async function transfer(to: string, from: string, cents: number): Promise<void> {
          await db.transaction(async (tx) => {
            await tx.adjustBalance(from, -cents);
            await tx.adjustBalance(to, cents);
          });
        }
      src/invoices/pay.ts: |
        export interface Invoice {
          customerAccount: string;
          supplierAccount: string;
          cents: number;
        }

        export function describe(invoice: Invoice): string {
          return `${invoice.customerAccount} owes ${invoice.supplierAccount} ${invoice.cents} cents`;
        }
    after:
      src/invoices/pay.ts:
        - old: |
            export interface Invoice {
          new: |
            import { transfer } from "../ledger/transfer";

            export interface Invoice {
        - old: |2
              return `${invoice.customerAccount} owes ${invoice.supplierAccount} ${invoice.cents} cents`;
            }
          new: |2
              return `${invoice.customerAccount} owes ${invoice.supplierAccount} ${invoice.cents} cents`;
            }

            export async function pay(invoice: Invoice): Promise<void> {
              await transfer(invoice.customerAccount, invoice.supplierAccount, invoice.cents);
            }
    expect:
      - fault: >-
          `transfer` takes the receiving account first, so the new code moves the money from the supplier to the
          customer.
        path: src/invoices/pay.ts
        quote: await transfer(invoice.customerAccount, invoice.supplierAccount, invoice.cents);
    twin:
      after:
        src/invoices/pay.ts:
          - old: |
              export interface Invoice {
            new: |
              import { transfer } from "../ledger/transfer";

              export interface Invoice {
          - old: |2
                return `${invoice.customerAccount} owes ${invoice.supplierAccount} ${invoice.cents} cents`;
              }
            new: |2
                return `${invoice.customerAccount} owes ${invoice.supplierAccount} ${invoice.cents} cents`;
              }

              export async function pay(invoice: Invoice): Promise<void> {
                await transfer(invoice.supplierAccount, invoice.customerAccount, invoice.cents);
              }

  - name: ts-webhook-signature
    tags: [typescript, cross-file]
    before:
      src/webhooks/signature.ts: |
        import { createHmac, timingSafeEqual } from "node:crypto";

        export function verifySignature(body: string, signature: string, secret: string) {
          const expected = Buffer.from(createHmac("sha256", secret).update(body).digest("hex"));
          const given = Buffer.from(signature);
          if (given.length !== expected.length) return { valid: false, reason: "malformed" };
          return timingSafeEqual(given, expected) ? { valid: true } : { valid: false, reason: "mismatch" };
        }
      src/webhooks/handler.ts: |
        import { enqueue } from "./queue";

        export async function handle(request: Request): Promise<Response> {
          const body = await request.text();
          await enqueue(body);
          return new Response(null, { status: 202 });
        }
    after:
      src/webhooks/handler.ts:
        - old: |
            import { enqueue } from "./queue";

            export async function handle(request: Request): Promise<Response> {
              const body = await request.text();
          new: |
            import { enqueue } from "./queue";
            import { verifySignature } from "./signature";

            const secret = process.env.WEBHOOK_SECRET;

            export async function handle(request: Request): Promise<Response> {
              const body = await request.text();
              const signature = request.headers.get("x-signature") ?? "";
              if (!secret || !verifySignature(body, signature, secret)) {
                return new Response("Bad signature", { status: 401 });
              }
    expect:
      - fault: >-
          `verifySignature` returns an object, which is always truthy, so forged webhooks are accepted.
        path: src/webhooks/handler.ts
        quote: if (!secret || !verifySignature(body, signature, secret)) {
    twin:
      after:
        src/webhooks/handler.ts:
          - old: |
              import { enqueue } from "./queue";

              export async function handle(request: Request): Promise<Response> {
                const body = await request.text();
            new: |
              import { enqueue } from "./queue";
              import { verifySignature } from "./signature";

              const secret = process.env.WEBHOOK_SECRET;

              export async function handle(request: Request): Promise<Response> {
                const body = await request.text();
                const signature = request.headers.get("x-signature") ?? "";
                if (!secret || !verifySignature(body, signature, secret).valid) {
                  return new Response("Bad signature", { status: 401 });
                }

  - name: ts-release-order
    tags: [typescript, cross-file]
    before:
      src/releases.ts: |
        export interface Release {
          version: string;
          publishedAt: number;
          draft: boolean;
        }

        export function listReleases(all: Release[]): Release[] {
          const published = all.filter((release) => !release.draft);
          published.sort((a, b) => (a.publishedAt < b.publishedAt ? -1 : 1));
          return published;
        }
      src/updates.ts: |
        import { listReleases, type Release } from "./releases";

        export function latestVersion(all: Release[]): string | undefined {
          return listReleases(all).at(-1)?.version;
        }
    after:
      src/releases.ts:
        - old: |2
              const published = all.filter((release) => !release.draft);
              published.sort((a, b) => (a.publishedAt < b.publishedAt ? -1 : 1));
              return published;
          new: |2
              return all.filter((release) => !release.draft).sort((a, b) => b.publishedAt - a.publishedAt);
    expect:
      - fault: >-
          `listReleases` now returns the newest first, but `latestVersion` in src/updates.ts takes the last element,
          so it offers the oldest release.
        path: src/releases.ts
        quote: return all.filter((release) => !release.draft).sort((a, b) => b.publishedAt - a.publishedAt);
    twin:
      after:
        src/releases.ts:
          - old: |2
                const published = all.filter((release) => !release.draft);
                published.sort((a, b) => (a.publishedAt < b.publishedAt ? -1 : 1));
                return published;
            new: |2
                return all.filter((release) => !release.draft).sort((a, b) => a.publishedAt - b.publishedAt);

  - name: ts-profile-response
    tags: [typescript, cross-file]
    before:
      src/users/repository.ts: |
        import { db } from "../db";

        export interface User {
          id: string;
          name: string;
          bio: string;
          passwordHash: string;
          resetToken: string | null;
        }

        export function findUser(id: string): Promise<User | undefined> {
          return db.first<User>("SELECT * FROM users WHERE id = $1", [id]);
        }
      src/users/profile.ts: |
        import { findUser } from "./repository";

        export async function publicProfile(id: string): Promise<Response> {
          const user = await findUser(id);
          if (!user) return new Response(null, { status: 404 });
          return Response.json({ id: user.id, name: user.name });
        }
    after:
      src/users/profile.ts:
        - old: 'return Response.json({ id: user.id, name: user.name });'
          new: 'return Response.json({ ...user, url: `/users/${user.id}` });'
    expect:
      - fault: >-
          The whole user record is spread into the response, and it holds the password hash and the reset token, which
          anyone can now read.
        path: src/users/profile.ts
        quote: 'return Response.json({ ...user, url: `/users/${user.id}` });'
    twin:
      after:
        src/users/profile.ts:
          - old: 'return Response.json({ id: user.id, name: user.name });'
            new: 'return Response.json({ id: user.id, name: user.name, bio: user.bio, url: `/users/${user.id}` });'
