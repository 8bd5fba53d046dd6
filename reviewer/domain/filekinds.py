"""What kind of file a path is. Only names count: what a file says about itself is the change's own claim."""

import re
from collections.abc import Callable
from fnmatch import translate

from reviewer.domain.languages import PROSE, language_of


def _is_ending(glob: str) -> bool:
    return re.fullmatch(r"\*[\w.-]+", glob) is not None


def _named(files: str = "", folders: str = "") -> Callable[[str], bool]:
    # Most globs are plain endings, which need no compiling at each start.
    globs = files.split()
    endings = tuple(glob[1:] for glob in globs if _is_ending(glob))
    name_pattern = re.compile("|".join(translate(glob) for glob in globs if not _is_ending(glob)) or "(?!)")
    folder_names = frozenset(folders.split())

    def fits(path: str) -> bool:
        *above, name = path.lower().split("/")
        return name.endswith(endings) or bool(name_pattern.match(name)) or not folder_names.isdisjoint(above)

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
_is_data_anywhere = _named(
    "*.csv *.tsv *.psv *.json *.jsonl *.ndjson *.geojson *.topojson *.har *.log *.txt *.xml *.kml *.gpx *.rss *.xlf "
    "*.xliff *.po *.pot *.srt *.vtt *.ics *.eml *.arff *.fasta *.golden *.map *.drawio *.excalidraw *.eps *.dat *.bin "
    "*.db *.sqlite* *.parquet *.npy *.npz *.pkl *.h5 *.onnx *.pt *.safetensors *.png *.jpg *.jpeg *.gif *.webp *.ico "
    "*.pdf *.psd *.ttf *.otf *.woff *.woff2 *.mp3 *.mp4 *.mov *.wav *.zip *.gz *.xz *.tar *.jar *.whl "
    "*.resx *.arb *.strings *.xcstrings *.dic *.obj *.gltf *.libsvm *.conllu *.fastq *.vcf *.pdb *.rtf"
)
_in_fixtures = _named(
    folders="testdata test_data test-data fixture fixtures __fixtures__ test-fixtures test_fixtures snapshots "
    "__snapshots__ golden goldens cassettes corpus"
)
_in_test_resources = _named(folders="data resources")
_in_data = _named(folders="data _data datasets locale locales i18n translations")
_in_assets = _named(folders="assets static public docs doc")
_in_docs = _named(folders="docs doc")
_in_configuration = _named(
    folders="web-inf meta-inf conf config deploy infra iam policies cloudformation terraform k8s helm migrations "
    "changelog mapper mappers mybatis spring"
)
_is_manifest = _named(
    "*requirements*.txt *constraints*.txt cmakelists.txt conanfile.txt meson_options.txt runtime.txt robots.txt",
    "requirements",
)
# Files in the formats of data that say what is built, installed, run or allowed.
_is_configuration = _named(
    "package.json composer.json deno.json bower.json app.json project.json angular.json nx.json turbo.json vercel.json "
    "firebase.json renovate.json vcpkg.json global.json devcontainer.json pom.xml build.xml ivy.xml web.xml "
    "*config*.json *config*.xml *settings*.json *settings*.xml *manifest*.json *manifest*.xml *policy*.json *.tf.json "
    "*mapper*.xml *context*.xml *security*.xml *changelog*.xml *beans*.xml persistence.xml *.conf _headers _redirects "
    "*.tfvars.json *.template.json .* *compose*.y*ml action.y*ml *pipeline*.y*ml chart.yaml kustomization.y*ml "
    "environment.y*ml pubspec.yaml pnpm-workspace.yaml pyproject.toml cargo.toml setup.cfg tox.ini go.mod go.work "
    "pipfile gemfile *.gemspec *.csproj *.props *.targets *.gradle",
    ".github .gitea .forgejo .gitlab .circleci .buildkite .devcontainer .vscode .husky",
)
# Source in languages that languages.py does not know.
_is_other_source = _named(
    "dockerfile* *.dockerfile containerfile makefile* *.mk *.cmake jenkinsfile rakefile justfile build build.bazel "
    "*.bzl *.ps1 *.psm1 *.bat *.cmd *.fish *.pl *.pm *.r *.jl *.m *.mm *.groovy *.clj *.erl *.fs *.ml *.vb *.zig *.nim "
    "*.nix *.sol *.pyx *.cu *.asm *.s *.coffee *.astro *.proto *.jsp *.erb *.cshtml *.j2 *.jinja* "
    "*.clj? *.elm *.tcl *.t *.bats *.robot *.feature *.hrl *.fsx *.f90 *.pas *.v *.sv *.vhd *.cr *.d *.lisp *.el *.rkt "
    "*.awk *.vbs *.phtml *.asp *.aspx *.razor *.graphql *.prisma *.bicep *.rego *.jsonnet"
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
    """Whether the file is a fixture, an asset or plain data. Source, manifests and workflows never are."""
    if _is_manifest(path) or _is_configuration(path) or _is_other_source(path):
        return False
    language = language_of(path)
    if _in_fixtures(path) or (is_test(path) and _in_test_resources(path)):
        return language in (None, "css", "html", "json", "sql", "toml", "yaml", *PROSE)
    if is_test(path) and language in (None, "css", "html"):
        return True
    if _in_data(path):
        return language in (None, "html", "json", "text", "yaml")
    if _is_data_anywhere(path):
        return not (_in_configuration(path) and path.lower().endswith((".json", ".xml")))
    return _in_docs(path) and language in (None, "html")


def is_built_style(path: str) -> bool:
    """Whether the file is a style sheet among assets, where a long line means that a tool wrote it."""
    return language_of(path) == "css" and _in_assets(path)
