"""What kind of file a path is. Only names count: what a file says about itself is the change's own claim."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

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
_is_sample = _named(
    ".env*.example .env*.sample .env*.template .env*.dist *.env.example example.env *.example.env sample.env"
)
is_lock_file = _named(
    "*.lock *.lockb *.lockfile package-lock.json packages-lock.json .package-lock.json pnpm-lock.yaml *.lock.json "
    "*.lock.hcl pylock*.toml npm-shrinkwrap.json go.sum go.work.sum package.resolved"
)
_is_installed = _named(".pnp.cjs .pnp.js .pnp.loader.mjs", "node_modules bower_components jspm_packages site-packages")
_TOOL_FOLDER = re.compile(r"(^|/)(\.yarn/(releases|plugins|sdks|unplugged)|vendor/bundle/ruby|Carthage/Checkouts)/")
_UNMISTAKABLE = {
    "vendored": lambda path: _is_installed(path) or _TOOL_FOLDER.search(path) is not None,
    "lock file": is_lock_file,
    "generated": _named(
        "*_pb2.py *_pb2.pyi *_pb2_grpc.py *.pb.go *.pb.gw.go *.pb.cc *.pb.h *_pb.js *_pb.d.ts *.min.js *.min.mjs "
        "*.min.css *.js.map *.css.map *.generated.* *_generated.go zz_generated*.go *.g.dart *.g.cs "
        "*.designer.cs *.snap",
        "__generated__ __pycache__",
    ),
    "image": _named("*.svg"),
}
_in_vendor_folder = _named(folders="vendor _vendor vendored third_party")
is_build_output = _named("bundle.js *.bundle.js *.bundle.css *.chunk.js *.chunk.css *.umd.js *-min.js", "dist")
_is_data_anywhere = _named(
    "*.csv *.tsv *.psv *.jsonl *.ndjson *.geojson *.topojson *.har *.log *.txt *.kml *.gpx *.rss *.xlf "
    "*.xliff *.po *.pot *.srt *.vtt *.ics *.eml *.arff *.fasta *.golden *.map *.drawio *.excalidraw *.eps *.dat *.bin "
    "*.db *.sqlite* *.parquet *.npy *.npz *.pkl *.h5 *.onnx *.pt *.safetensors *.png *.jpg *.jpeg *.gif *.webp *.ico "
    "*.pdf *.psd *.ttf *.otf *.woff *.woff2 *.mp3 *.mp4 *.mov *.wav *.zip *.gz *.xz *.tar *.jar *.whl "
    "*.resx *.arb *.strings *.xcstrings *.dic *.obj *.gltf *.libsvm *.conllu *.fastq *.vcf *.pdb *.rtf"
)
_is_structured = _named("*.json *.xml")
_is_contract = _named("*openapi* *swagger* *asyncapi* *schema* *permission* *roles* *.wsdl *.xsd")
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
_is_text_manifest = _named(
    "*requirements*.txt *constraints*.txt cmakelists.txt conanfile.txt meson_options.txt runtime.txt robots.txt",
    "requirements",
)
# Files in the formats of data that say what is built, installed or run, and are never a person's own.
_is_manifest = _named(
    "package.json composer.json deno.json bower.json project.json angular.json nx.json turbo.json vercel.json "
    "renovate.json vcpkg.json global.json devcontainer.json tsconfig*.json jsconfig.json pom.xml build.xml ivy.xml "
    "androidmanifest.xml manifest.json compose.y*ml docker-compose.y*ml action.y*ml chart.yaml kustomization.y*ml "
    "environment.y*ml pubspec.yaml pnpm-workspace.yaml pyproject.toml cargo.toml setup.cfg tox.ini go.mod go.work "
    "pipfile gemfile podfile *.gemspec *.csproj *.props *.targets *.gradle openapi.* swagger.* "
    ".gitignore .gitattributes .dockerignore .editorconfig .gitlab-ci.yml .pre-commit-config.yaml .reviewer.y*ml",
    ".github .gitea .forgejo .gitlab .circleci .buildkite .husky .reviewer",
)
# Others that say what is run or allowed.
_is_configuration = _named(
    "app.json firebase.json web.xml *config*.json *config*.xml *settings*.json *settings*.xml *manifest*.json "
    "*manifest*.xml *policy*.json *.tf.json *mapper*.xml *context*.xml *security*.xml *changelog*.xml *beans*.xml "
    "persistence.xml *.conf _headers _redirects *.tfvars.json *.template.json .* *compose*.y*ml *pipeline*.y*ml",
    ".devcontainer .vscode",
)
_is_more_docs = _named("*.mdc *.adoc readme readme.txt license license.txt .cursorrules")
_is_more_code = _named("*.scss *.sass *.less *.hbs *.twig *.ejs *.xaml")
# In a language of code, and yet seldom meant for a commit.
_is_personal = _named(
    "*dump*.sql *backup*.sql *export*.sql *secret*.sh *credential*.sh env.sh *[-_.]env.sh .env* *.local.* "
    "local_settings.py wp-config.php secrets.md passwords.md credentials.md"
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
    is_sample = _is_sample(path) and not _is_private(posixpath.dirname(path) + "/_")
    return _is_private(path) and not is_code and not is_sample


def is_prose(path: str) -> bool:
    """Whether the file is written for people. Some that end in .txt are read by programs."""
    language = language_of(path)
    return language in PROSE and not (language == "text" and _is_text_manifest(path))


def kind_by_name(path: str) -> str | None:
    """Why no team wants a review of this file, if its name leaves no doubt."""
    return next((kind for kind, fits in _UNMISTAKABLE.items() if fits(path)), None)


@lru_cache(maxsize=20_000)  # Asked for every line that a search finds.
def set_aside(path: str) -> bool:
    """Whether the file is probably not the project's own. A guess will do for background, but not for a skip."""
    return is_private(path) or kind_by_name(path) is not None or _in_vendor_folder(path)


def is_plainly_shared(path: str) -> bool:
    """Whether the file is plainly source, docs or a manifest. Any other stray file may be a dump or hold a login."""
    if is_private(path) or _is_personal(path):
        return False
    language = language_of(path)
    if language == "text" and _in_docs(path):
        return True
    if language not in (None, "json", "text", "toml", "yaml"):
        return True
    kinds = (_is_other_source, _is_more_code, _is_more_docs, _is_manifest, _is_text_manifest)
    return any(fits(path) for fits in kinds)


def is_data(path: str) -> bool:
    """Whether the file is a fixture, an asset or plain data. Source, manifests and workflows never are."""
    if _is_operative(path):
        return False
    language = language_of(path)
    if _in_fixtures(path) or (is_test(path) and _in_test_resources(path)):
        return language in (None, "css", "html", "json", "sql", "toml", "yaml", *PROSE)
    if is_test(path) and language in (None, "css", "html"):
        return True
    if _is_data_anywhere(path):
        return True
    if _in_data(path):
        return language in (None, "html", "json", "yaml") and not _is_contract(path)
    return _in_docs(path) and language in (None, "html")


def may_be_data(path: str) -> bool:
    """Whether it is JSON or XML of which the name tells nothing more. It may as well say who is allowed to do what."""
    return _is_structured(path) and not (_is_operative(path) or _in_configuration(path) or _is_contract(path))


def _is_operative(path: str) -> bool:
    return _is_text_manifest(path) or _is_manifest(path) or _is_configuration(path) or _is_other_source(path)


def folders_above(path: str) -> list[str]:
    """The folders that hold a path, from the top, which is empty, down to its own."""
    return ["", *(path[: slash.start()] for slash in re.finditer("/", path))]


def is_built_style(path: str) -> bool:
    """Whether the file is a style sheet among assets, where a long line means that a tool wrote it."""
    return language_of(path) == "css" and _in_assets(path)
