"""How much input is accepted. docs/limits.md says what happens past each figure."""

MAX_FILES = 10_000
MAX_FILE_BYTES = 16_000_000  # Read and searched for secrets up to here; lock files and notebooks get this big.
MAX_CHANGE_BYTES = 200_000_000
MAX_SOURCE_CHARACTERS = 1_000_000  # Parsed and reviewed up to here.
MAX_LINE_CHARACTERS = 10_000
MAX_PATCH_BYTES = 50_000_000
MAX_REPLY_CHARACTERS = 2_000_000
MAX_SEARCH_CHARACTERS = 200
MAX_SEARCH_SECONDS = 5
MAX_TOOL_RESULT_CHARACTERS = 12_000
MAX_DOCS_CHARACTERS = 30_000_000  # All indexed docs together.
MAX_QUESTION_CHARACTERS = 4_000
MAX_CASE_FILE_BYTES = 16_000_000
MAX_REPORT_DIFF_LINES = 20_000  # Changed lines in an HTML report; further files show only their findings.
MAX_HIGHLIGHTED_CHARACTERS = 1_000_000  # Source that an HTML report colours; further files are plain.
MAX_REQUEST_SECONDS = 1200  # DeepSeek may queue a request for ten minutes before it begins.
MAX_CACHE_BYTES = 100_000_000
MAX_PATCH_LINES = 10_000_000  # Of all the files in a patch, each up to its last hunk.
MAX_COMMENT_BYTES = 65_000  # GitHub takes 65,536 characters.
MAX_INLINE_COMMENTS = 15
MAX_RULES_CHARACTERS = 500_000  # For a rules file, also with its aliases written out, a guidance file or a template.
MAX_YAML_DEPTH = 40
MAX_PACK_DEPTH = 20  # Packs that extend packs.
MAX_WEB_REQUEST_BYTES = 64_000
MAX_WEB_HISTORY = 20  # Reviews, and conversations, that `serve` remembers; the least recently used go.
MAX_REPLAYED_COMMITS = 10_000
