"""Reports the secrets that a change adds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from reviewer.domain import FileChange, Finding, digest, split_lines
from reviewer.domain.filekinds import is_test
from reviewer.domain.languages import PROSE, language_of
from reviewer.rules.schema import Rule
from reviewer.secrets.forms import AWS_SECRET_KEY, PRIVATE_KEY, find_secrets
from reviewer.secrets.masking import mask


def held_before(files: Iterable[FileChange]) -> frozenset[str]:
    """The secrets that a change may merely have moved out of these files."""
    return frozenset(value for file in files if file.removed for value in _values(file.old_text))


def secret_findings(file: FileChange, rules: Sequence[Rule], moved: frozenset[str] = frozenset()) -> list[Finding]:
    """One finding for each added line with a secret that was neither in the file before nor `moved` from another."""
    rule = next((rule for rule in rules if rule.check == "secrets"), None)
    if rule is None or not file.added:
        return []
    text = file.new_text
    illustrates = is_test(file.path) or language_of(file.path) in PROSE  # Full of passwords that open nothing.
    secrets = [secret for secret in find_secrets(text) if secret.reported and (secret.certain or not illustrates)]
    if is_test(file.path):  # A key made for a test's own server looks like any other.
        secrets = [secret._replace(certain=secret.kind not in (PRIVATE_KEY, AWS_SECRET_KEY)) for secret in secrets]
    if not secrets:
        return []
    known = moved | _values(file.old_text)
    spans = sorted((start, end, index) for index, secret in enumerate(secrets) for start, end in secret.spans)
    first_lines: dict[int, int] = {}
    line, counted = 1, 0
    for start, end, index in spans:
        line, counted = line + text.count("\n", counted, start), start
        if line in file.added and text[start:end] not in known:
            first_lines.setdefault(index, line)
    by_line = defaultdict(list)
    for index in sorted(first_lines, key=lambda index: secrets[index].certain):
        by_line[first_lines[index]].append(secrets[index])
    lines, findings, seen = split_lines(mask(text)), [], Counter[str]()
    for line, here in sorted(by_line.items()):
        secret = here[-1]
        message = (
            f"This line {'holds' if secret.certain else 'seems to hold'} {secret.kind}. "
            "Revoke it, and read it from the environment or a secret store."
        )
        finding = rule.finding(file.path, line, lines[line - 1 : line], message, certain=secret.certain)
        # From the values: masked, or by their first line, two keys look alike, and would share a dismissal.
        values = digest(sorted(text[start:end] for one in here for start, end in one.spans))
        seen[values] += 1
        findings.append(replace(finding, fingerprint=digest(rule.id, file.path, values, seen[values])[:16]))
    return findings


def _values(text: str) -> set[str]:
    return {text[start:end] for secret in find_secrets(text) for start, end in secret.spans}
