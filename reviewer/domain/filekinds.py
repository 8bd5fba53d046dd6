"""What kind of file a path is. Only names count: what a file says about itself is the change's own claim."""

import re
from collections.abc import Callable
from fnmatch import translate

from reviewer.domain.languages import PROSE, language_of


def _named(files: str = "", folders: str = "") -> Callable[[str], bool]:
    name_pattern = re.compile("|".join(map(translate, files.split())) or "(?!)")
    folder_names = frozenset(folders.split())

    def fits(path: str) -> bool:
        *above, name = path.lower().split("/")
        return bool(name_pattern.match(name)) or not folder_names.isdisjoint(above)

    return fits


_is_private = _named(
    ".env .env.* *.env .envrc .git .netrc .npmrc .pypirc .git-credentials *.pem *.key *.p12 *.pfx id_rsa id_ed25519",
    ".git .ssh .aws",
)
_SET_ASIDE = {
    "lock file": _named(
        "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json *.lock.hcl pylock*.toml npm-shrinkwrap.json "
        "go.sum go.work.sum package.resolved"
    ),
    "generated": _named(
        "*_pb2.py *_pb2.pyi *_pb2_grpc.py *.pb.go *.pb.gw.go *.pb.cc *.pb.h *_pb.js *_pb.d.ts *.min.js *.min.css "
        "*.js.map *.css.map *.generated.* *_generated.go zz_generated*.go *.g.dart *.g.cs *.designer.cs *.snap",
        "__generated__ __pycache__",
    ),
    "vendored": _named(folders="vendor _vendor vendored node_modules bower_components third_party site-packages"),
    "image": _named("*.svg"),
}
_is_data = _named(
    "*.csv *.tsv *.json *.jsonl *.ndjson *.geojson *.log *.xml *.po *.dat *.bin *.db *.sqlite* *.parquet *.npy *.onnx "
    "*.pt *.safetensors *.png *.jpg *.jpeg *.gif *.pdf *.psd *.mp3 *.mp4 *.mov *.wav *.zip *.gz *.xz *.tar *.jar *.whl"
)
_is_manifest = _named(
    "*requirements*.txt *constraints*.txt cmakelists.txt conanfile.txt meson_options.txt runtime.txt robots.txt",
    "requirements",
)
is_notebook = _named("*.ipynb")
is_test = _named("test_* *_test.* *.test.* *.spec.* *_spec.rb conftest.py", "test tests __tests__ testing")


def is_private(path: str) -> bool:
    """Whether the file exists to hold secrets, in formats that masking cannot be trusted to know."""
    is_code = language_of(path) not in (None, "json", "yaml", "toml", "bash", *PROSE)  # Such as .env.py
    return _is_private(path) and not is_code


def is_prose(path: str) -> bool:
    """Whether the file is written for people. Some that end in .txt are read by programs."""
    language = language_of(path)
    return language in PROSE and not (language == "text" and _is_manifest(path))


def set_aside(path: str) -> str | None:
    """Why no team wants a review of this file."""
    return (
        "may hold secrets" if is_private(path) else next((why for why, fits in _SET_ASIDE.items() if fits(path)), None)
    )


def is_data(path: str) -> bool:
    """Whether the file may be skipped when it is too large to review. Anything else could be padded source."""
    return _is_data(path) or language_of(path) in PROSE
