"""Which pushes have a unit looked at again. A first push edits the line with MARK, and a second something else."""

import pytest

from reviewer.context.dependencies import Dependencies
from reviewer.context.units import build_units
from reviewer.git.changes import memory_change

GAP = "\n" * 9


def digests(before, after):
    change = memory_change(before, after)
    units = build_units(change.files, change.new, "full")
    dependencies = Dependencies(units, change.files)
    return {dependencies.digest_of(unit): unit for unit in units}


def marked(before, after):
    [found] = [key for key, unit in digests(before, after).items() if any("MARK" in line.text for line in unit.lines)]
    return found


def run_py(top, body):
    return f"{top}\n\n\ndef run(x):\n    return {body} + MARK\n"


def run_ts(top, body):
    return f"{top}\n\nexport function run(x) {{\n  return {body} + MARK;\n}}\n"


# In each, the second push turns OLD into NEW, or deletes the file that says GONE.
TIED = {
    "python alias": {"a.py": run_py("from b import f as g", "g(x)"), "b.py": "def f(x):\n    return OLD\n"},
    "python wrapper of a namesake": {
        "a.py": "def save(db):\n    return db.save() + MARK\n",
        "b.py": "class Db:\n    def save(self):\n        return OLD\n",
    },
    "python decorator": {
        "a.py": "from b import d\n\n\n@d\ndef run(x):\n    return MARK\n",
        "b.py": "def d(f):\n    return OLD\n",
    },
    "python constant on many lines": {
        "a.py": run_py("import b\n\nLIMITS = [\n    1,\n    b.MOST,\n]", "LIMITS[1]"),
        "b.py": "LEAST = 1\nMOST = least()\n\n\ndef least():\n    return OLD\n",
    },
    "python import of a helper": {
        "a.py": run_py("from b import f", "f(x)"),
        "b.py": f"from OLD import now\n{GAP}def f(x):\n    return now()\n",
    },
    "python base class": {
        "a.py": "from b import Base\n\n\nclass A(Base):\n    def run(self):\n        return self.rows + MARK\n",
        "b.py": "class Base:\n    def __init__(self):\n        vars(self).update(OLD)\n",
    },
    "python overridden method": {
        "a.py": "from b import Base\n\n\nclass A(Base):\n    def run(self):\n        return MARK\n",
        "b.py": "class Base:\n    def run(self, OLD):\n        pass\n",
    },
    "python attribute set elsewhere": {
        "a.py": "class A:\n    def open(self):\n        self.rows = OLD\n\n"
        "    def run(self):\n        return self.rows + MARK\n"
    },
    "python helpers of helpers": {
        "a.py": run_py("from b import f", "f(x)"),
        "b.py": "def f(x):\n    return g(x)\n\n\ndef g(x):\n    return h(x)\n\n\ndef h(x):\n    return OLD\n",
    },
    "python deleted module": {"a.py": run_py("import b", "b.__name__"), "b.py": "def f():\n    return GONE\n"},
    "python package": {"a.py": run_py("import b", "b.f(x)"), "b/__init__.py": "from OLD import f\n"},
    "typescript type": {
        "a.ts": "import { User } from './b';\n\nfunction run(u: User) {\n  return u.age + MARK;\n}\n",
        "b.ts": "export interface User {\n  age: OLD;\n}\n",
    },
    "typescript default export": {
        "a.ts": run_ts("import load from './b';", "load(x)"),
        "b.ts": "export default function (x) {\n  return OLD;\n}\n",
    },
    "typescript barrel": {
        "a.ts": run_ts("import { f } from '@/lib';", "f(x)"),
        "lib/index.ts": "export * from './OLD';\n",
    },
    "typescript constructor": {
        "a.ts": "class A {\n  constructor() {\n    this.rows = OLD;\n  }\n\n"
        "  run() {\n    return this.rows + MARK;\n  }\n}\n"
    },
    "go constant block": {
        "a.go": "package a\n\nfunc Run(x int) int {\n\treturn x/Most + MARK\n}\n",
        "b.go": "package a\n\nconst (\n\tLeast = OLD\n\tMost\n)\n",
    },
    "go struct": {
        "a.go": "package a\n\nfunc (s *Store) Run() int {\n\treturn s.rows + MARK\n}\n",
        "b.go": "package a\n\ntype Store struct {\n\trows OLD\n}\n",
    },
    "go variable set in init": {
        "a.go": "package a\n\nvar most int\n\nfunc init() {\n\tmost = OLD\n}\n\n"
        "func Run(x int) int {\n\treturn x/most + MARK\n}\n"
    },
    "java interface": {
        "A.java": "class A implements Job {\n  public int run() {\n    return MARK;\n  }\n}\n",
        "Job.java": "interface Job {\n  OLD run();\n}\n",
    },
    "java constructor": {
        "A.java": "class A {\n  int n;\n\n  A() {\n    n = OLD;\n  }\n\n  int run() {\n    return n + MARK;\n  }\n}\n"
    },
    "java inherited field": {
        "A.java": "class A extends Base {\n  int run() {\n    return most + MARK;\n  }\n}\n",
        "Base.java": "class Base {\n  protected int most = OLD;\n}\n",
    },
    "java enum": {
        "A.java": "class A {\n  int run(Kind k) {\n    return k.ordinal() + MARK;\n  }\n}\n",
        "Kind.java": "enum Kind {\n  OLD,\n  B\n}\n",
    },
    "rust alias": {
        "a.rs": "use crate::b::f as g;\n\nfn run() -> i32 {\n    g() + MARK\n}\n",
        "b.rs": "pub fn f() -> i32 {\n    OLD\n}\n",
    },
    "rust macro": {
        "a.rs": "fn run() -> i32 {\n    most!() + MARK\n}\n",
        "b.rs": "macro_rules! most {\n    () => {\n        OLD\n    };\n}\n\nfn other() {}\n",
    },
    "rust derive": {
        "a.rs": "fn run(p: Point) -> i32 {\n    p.clone().x + MARK\n}\n",
        "b.rs": "#[derive(OLD)]\npub struct Point {\n    x: i32,\n}\n",
    },
    "shell variable": {"a.sh": 'source ./b.sh\n\nrun() {\n  rm -r "$DIR/MARK"\n}\n', "b.sh": "DIR=OLD\nf() { :; }\n"},
    "shell script": {"a.sh": "./tools/b.sh MARK\n", "tools/b.sh": "main() {\n  echo OLD\n}\nmain\n"},
    "yaml anchor": {"a.yml": f"base: &base\n  image: OLD\n{GAP}job:\n  <<: *base\n  run: MARK\n"},
    "yaml values": {"app.yml": "spec:\n  port: {{ .Values.web.port }} MARK\n", "values.yml": "web:\n  port: OLD\n"},
    "sql column": {
        "q.sql": "SELECT * FROM users WHERE MARK;\n",
        "s.sql": "CREATE TABLE users (\n" + "  n int,\n" * 9 + "  age OLD\n);\n",
    },
    "sql under code": {
        "a.py": run_py("import db", "db.ask('SELECT age FROM users')"),
        "s.sql": "CREATE TABLE users (\n  age OLD\n);\n",
    },
}


@pytest.mark.parametrize("files", TIED.values(), ids=TIED)
def test_a_push_to_what_a_unit_depends_on_has_it_looked_at_again(files):
    before = {path: text.replace("MARK", "0") for path, text in files.items()}
    second = {path: text.replace("OLD", "NEW") for path, text in files.items() if "GONE" not in text}
    assert marked(before, second) != marked(before, files)


ALIKE = {
    "m{n}.py": "def get_{n}(order):\n    return {{'status': 'ok', 'total': order.total + {v}}}\n",
    "s{n}/order.py": "def handle(order):\n    return {{'status': order.total + {v}}}\n",
    "s{n}/views.py": "from base import View\n\n\nclass V{n}(View):\n    def get(self):\n        self.n = {v}\n",
    "s{n}/index.ts": "export async function handler(req) {{\n  return send('status', req.id + {v});\n}}\n",
    "s{n}/main.go": 'package main\n\nfunc main() {{\n\tlog.Print("start", {v})\n}}\n',
    "C{n}.java": 'class C{n} implements Job {{\n  public int run() {{\n    return get("size") + {v};\n  }}\n}}\n',
    "s{n}/lib.rs": "impl S{n} {{\n    fn new() -> Self {{\n        Self {{ n: {v} }}\n    }}\n}}\n",
    "s{n}/deploy.sh": "set -e\necho deploy {v}\n",
    "s{n}/service.yml": "service:\n  replicas: {v}\n",
    "q{n}.sql": "SELECT id FROM orders WHERE total > {v};\n",
    "all.py": "def get_{n}(order):\n    return {{'status': 'ok', 'total': order.total + {v}}}\n\n\n",
    "All.py": "class C{n}:\n    def run(self):\n        total = {v}\n        return total\n\n\n",
}


@pytest.mark.parametrize("path", ALIKE)
def test_an_edit_to_one_of_fifty_alike_leaves_the_others_alone(path):
    def project(values):
        files = {}
        for n, value in enumerate(values):
            name = path.format(n=n)
            files[name] = files.get(name, "") + ALIKE[path].format(n=n, v=value)
        return files

    first, second = (digests(project([0] * 50), project([edit] + [1] * 49)) for edit in (1, 2))
    assert len(second.keys() - first.keys()) == 1


def test_the_words_of_a_docstring_or_comment_tie_nothing():
    files = {
        "a.py": 'def run(x):\n    """Wraps the text."""\n    # Keep the width.\n    return MARK\n',
        "job.yml": "text: width OLD\n",
    }
    before = {path: text.replace("MARK", "0") for path, text in files.items()}
    first, second = ({path: text.replace("OLD", word) for path, text in files.items()} for word in ("a", "b"))
    before["job.yml"] = ""
    assert marked(before, first) == marked(before, second)
