"""A method is found through the type of its object, and never by its name alone."""

import pytest

from tests.support.marked import background_of

STORE = """
    class Base:
        limit = 10

        def __init__(self):
            self.rows = {}

        def load(self, key):
            return self.rows.get(key)

        @classmethod
        def open(cls) -> "Self":
            return cls()


    class Store(Base):
        def __enter__(self):
            return self


    class Other:
        def load(self, key):
            raise KeyError(key)


    def connect():
        return Store()


    async def connect_later() -> Store | None: ...


    shared = Store()
    MaybeStore = Store | None
    AnyStore = TypeVar("AnyStore", bound=Store)
"""


def loads(source):
    shown = background_of({"store.py": STORE, "a.py": f"from store import *\n{source}"})
    return {name: relation for name, relation in shown.items() if name.endswith(".load")}


@pytest.mark.parametrize(
    ("parameter", "setup"),
    [
        ("it: Store", "pass"),
        ("it: 'Store'", "pass"),
        ("it: Store | None", "pass"),
        ("it: t.Optional['Store']", "pass"),
        ("it: Annotated[Store, Depends()]", "pass"),
        ("it", "assert isinstance(it, Store)"),
        ("thing", "it = cast(Store, thing)"),
        ("thing", "it: Store = thing"),
        ("kind: type[Store]", "it = kind()"),
        ("stores: list[Store]", "it = stores[0]"),
        ("stores: dict[str, Store]", "it = stores.get('main')"),
        ("pair: tuple[Other, Store]", "_, it = pair"),
        ("current: ContextVar[Store]", "it = current.get()"),
        ("stores: dict[str, Store]", "for _, it in stores.items():\n        pass"),
        ("stores: dict[str, Store]", "it = list(stores.values())[0]"),
        ("it: MaybeStore", "pass"),
        ("it: AnyStore", "pass"),
        ("it=None", "it = it or Store()"),
        ("", "it = (Other(), Store())[1]"),
        ("", "it = shared.__class__()"),
        ("", "if it := connect():\n        pass"),
        ("", "it = Store()"),
        ("", "it = Store.open()"),
        ("", "it = connect()"),
        ("", "it = await connect_later()"),
        ("", "it = shared"),
        ("", "it = Other()\n    it = Store()"),
        ("", "with Store() as it:\n        pass"),
        ("stores: Iterable[Store]", "for it in stores:\n        pass"),
    ],
)
def test_an_annotation_or_a_constructor_gives_the_type(parameter, setup):
    assert loads(f"async def run({parameter}):\n    {setup}\n+    it.load(1)") == {"store.py:Base.load": "helper"}


@pytest.mark.parametrize("call", ["self.load(1)", "super().load(1)", "type(self).load(self, 1)", "self.inner.load(1)"])
def test_self_and_super_lead_through_bases_in_other_files(call):
    source = f"class Cache(Store):\n    def __init__(self, inner: Store):\n        self.inner = inner\n+        {call}"
    assert loads(source) == {"store.py:Base.load": "helper"}


def test_cls_is_the_class():
    source = "class Cache(Store):\n    @classmethod\n    def make(cls):\n        pass\n+        cls.load(None, 1)"
    assert loads(source) == {"store.py:Base.load": "helper"}


@pytest.mark.parametrize(("receiver", "found"), [("self", "a.py:Cache.load"), ("super()", "store.py:Base.load")])
def test_self_takes_the_override_and_super_passes_it(receiver, found):
    source = (
        f"class Cache(Store):\n    def load(self): ...\n    def run(self):\n        pass\n+        {receiver}.load()"
    )
    assert loads(source) == {found: "helper"}


def test_a_shared_base_comes_last():
    source = "class Right(Base):\n    def load(self): ...\nclass Both(Store, Right): ...\n+Both().load()"
    assert loads(source) == {"a.py:Right.load": "helper"}


def test_a_property_gives_the_type_of_its_result():
    source = "class App:\n    @property\n    def store(self) -> Store: ...\n+App().store.load(1)"
    assert loads(source) == {"store.py:Base.load": "helper"}


@pytest.mark.parametrize(
    "source",
    [
        "def run(it):\n    pass\n+    it.load(1)",
        "def run(it: requests.Session):\n    pass\n+    it.load(1)",
        "def run():\n    it = Store()\n    it = unknown()\n+    it.load(1)",
        "it = Store()\ndef run(thing):\n    match thing:\n        case [it]:\n+            it.load(1)",
        "it = Store()\ndef run():\n    try: ...\n    except OSError as it:\n+        it.load(1)",
        "class Cache(Store):\n    @staticmethod\n    def run(it):\n        pass\n+        it.load(1)",
    ],
)
def test_an_unknown_object_brings_no_method(source):
    assert loads(source) == {}


@pytest.mark.parametrize(
    "source",
    [
        "def run(it: Store | Other):\n    pass\n+    it.load(1)",
        "def run(fast):\n    if fast:\n        it = Store()\n    else:\n        it = Other()\n+    it.load(1)",
        "class Cache(library.Mixin, Store): ...\n+Cache().load(1)",
    ],
)
def test_a_doubt_is_stated(source):
    assert set(loads(source).values()) == {"uncertain: one of several things that `load` may be"}


def test_a_constructor_call_brings_the_class_and_the_init_that_it_inherits():
    shown = background_of({"store.py": STORE, "a.py": "from store import Store\n+Store()"})
    assert shown == {"store.py:Store": "class", "store.py:Base.__init__": "helper"}


def test_fields_and_constants_that_the_change_reads_or_sets_are_shown():
    source = """
        from store import Store
        STEP = 2
        UNUSED = 3

        class Cache(Store):
            def clear(self):
                pass
        +        self.rows = {0: self.limit * STEP}
    """
    assert background_of({"store.py": STORE, "a.py": source}) == {
        "a.py:STEP": "definition",
        "a.py:Cache": "enclosing class",
        "store.py:Base.limit": "field",
        "store.py:Base.rows": "field",
    }
