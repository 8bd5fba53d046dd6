"""Helpers and callers across the files of JavaScript, TypeScript and Go."""

import pytest

from tests.support.marked import background_of

LOAD = "export function load(key: string): Row | null {\n  return null;\n}"


def calling(imports, call="load(1)"):
    return f"{imports}\n\nfunction run() {{\n+  {call};\n}}"


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ('import { load } from "../db/store";', "load(1)"),
        ('import { load as get } from "../db/store.js";', "get(1)"),
        ('import * as store from "../db/store";', "store.load(1)"),
        ('import get from "../db/store";', "get(1)"),
        ('import { load } from "../db";', "load(1)"),
        ('import { fetchRow } from "..";', "fetchRow(1)"),
        ('import { db } from "..";', "db.load(1)"),
        ('import { load } from "@/db";', "load(1)"),
        ('import { load } from "src/db/store";', "load(1)"),
        ('const { load } = require("../db/store");', "load(1)"),
        ('const store = require("../db/store");', "store.load(1)"),
    ],
)
def test_each_kind_of_script_import_is_followed(imports, call):
    files = {
        "tsconfig.json": '{\n  // Shared.\n  "extends": "./config/base",\n}',
        "config/base.json": '{"compilerOptions": {"baseUrl": "..", "paths": {"@/*": ["src/*"]}}}',
        "src/index.ts": 'export { load as fetchRow } from "./db";\nexport * as db from "./db";',
        "src/db/index.ts": 'export * from "./pool";\nexport * from "./store";',
        "src/db/pool.ts": "function load() {}\nexport const pool = 1;",
        "src/db/store.ts": f"{LOAD}\nexport default load;",
        "src/web/store.ts": LOAD,
        "src/web/view.ts": calling(imports, call),
    }
    assert background_of(files) == {"src/db/store.ts:load": "helper"}


@pytest.mark.parametrize(
    ("entry", "specifier"),
    [
        ('"main": "dist/index.js"', "@acme/db"),
        ('"exports": {".": {"import": "./dist/index.mjs"}}', "@acme/db"),
        ('"exports": {"./rows/*": "./src/*.ts"}', "@acme/db/rows/index"),
    ],
)
def test_a_workspace_package_leads_to_its_source(entry, specifier):
    files = {
        "packages/db/package.json": f'{{"name": "@acme/db", {entry}}}',
        "packages/db/src/index.ts": LOAD,
        "apps/web/page.tsx": calling(f'import {{ load }} from "{specifier}";'),
    }
    assert background_of(files) == {"packages/db/src/index.ts:load": "helper"}


@pytest.mark.parametrize(
    "store",
    [
        "function load() {}\nmodule.exports = { load };",
        "exports.load = function () {};",
        "module.exports = { load() {} };",
    ],
)
def test_commonjs_exports_are_followed(store):
    files = {"store.js": store, "a.js": calling('const { load } = require("./store");')}
    assert background_of(files) == {"store.js:load": "helper"}


def test_a_method_is_found_through_an_injected_field_and_a_base_class():
    files = {
        "base.ts": "export abstract class Base {\n  load(): Row | undefined {}\n}",
        "store.ts": 'import { Base } from "./base";\nexport class Store extends Base {}',
        "a.ts": """
            import type { Store } from "./store";
            class View {
              constructor(private readonly store: Store) {}
              run() {
            +    this.store.load();
              }
            }
        """,
    }
    assert background_of(files)["base.ts:Base.load"] == "helper"


@pytest.mark.parametrize(
    "files",
    [
        {"lodash.ts": LOAD, "a.ts": calling('import { load } from "lodash";')},
        {
            "b.ts": 'export * from "./c";',
            "c.ts": 'export * from "./b";',
            "a.ts": calling('import { load } from "./b";'),
        },
        {"tsconfig.json": '{"extends": "./tsconfig.json"}', "a.ts": calling('import { load } from "@/b";')},
        {"tsconfig.json": '{"compilerOptions": [', "package.json": "[]", "a.ts": calling('import { load } from "b";')},
    ],
    ids=["library", "barrel cycle", "tsconfig cycle", "broken configuration"],
)
def test_an_import_that_leads_nowhere_brings_nothing(files):
    assert background_of(files) == {}


def test_a_script_caller_is_found_through_a_barrel():
    files = {
        "db/store.ts": "-export function load() {}\n+export async function load() {}",
        "db/index.ts": 'export { load } from "./store";',
        "a.ts": 'import { load } from "./db";\nfunction run() { load(); }',
        "b.ts": 'import { load } from "js-yaml";\nfunction run() { load(); }',
    }
    assert background_of(files) == {"a.ts:run": "caller of load"}


GO = {
    "go.mod": "module example.com/shop/v2\n\ngo 1.22",
    "store/store.go": "package store\n\ntype Store struct {\n\tbase\n}\n\nfunc New() (*Store, error) {}",
    "store/base.go": "package store\n\ntype base struct{}\n\nfunc (b *base) Load(key int) *Row { return nil }",
    "store/open.go": "package store\n\nfunc Open() {}",
    "other/open.go": "package other\n\nfunc Open() {}",
    "web/render.go": "package web\n\nfunc render() {}",
    "web/render_test.go": "package web\n\nfunc onlyInTests() {}",
}


def go_calling(imports, call):
    return f"package web\n\nimport (\n\t{imports}\n)\n\nfunc run() {{\n+\t{call}\n}}"


@pytest.mark.parametrize(
    ("imports", "call", "found"),
    [
        ('"fmt"', "render()", {"web/render.go:render"}),
        ('"example.com/shop/v2/store"', "store.Open()", {"store/open.go:Open"}),
        ('db "example.com/shop/v2/store"', "db.Open()", {"store/open.go:Open"}),
        (
            '"example.com/shop/v2/store"',
            "s, err := store.New()\n+\ts.Load(1)",
            {"store/store.go:New", "store/base.go:base.Load"},
        ),
        ('"example.com/elsewhere/store"', "store.Open()", set()),
        ('"fmt"', "onlyInTests()", set()),
    ],
)
def test_go_names_lead_to_their_package(imports, call, found):
    assert set(background_of({**GO, "web/view.go": go_calling(imports, call)})) == found


def test_a_go_caller_is_found_in_another_package():
    files = {
        **GO,
        "store/open.go": "package store\n\n-func Open() {}\n+func Open() error { return nil }",
        "web/a.go": go_calling('"example.com/shop/v2/store"', "store.Open()").replace("+", ""),
        "web/b.go": go_calling('"example.com/shop/v2/other"', "other.Open()").replace("+", ""),
    }
    assert background_of(files) == {"web/a.go:run": "caller of Open"}


@pytest.mark.parametrize(("member", "shown"), [("expiresAt", {"session.ts:Session": "class"}), ("other", {})])
def test_a_type_in_the_signature_comes_along_if_it_may_explain_an_untyped_member(member, shown):
    files = {
        "session.ts": "export interface Session {\n  expiresAt: number;\n}",
        "user.ts": 'import type { Session } from "./session";\n\nfunction isLive(all: Map<string, Session>) {\n'
        f'  const one = all.get("a");\n+  return one.{member} > 0;\n}}',
    }
    assert background_of(files) == shown
