"""A change as everything after the secret scan sees it: with no secret left to send, print or store."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from reviewer.domain import Change, Match, Snapshot, digest, split_lines
from reviewer.domain.change import SearchMode, SnapshotView
from reviewer.secrets.forms import find_secrets
from reviewer.secrets.masking import KnownSecrets, known_secrets, mask, mask_all, mask_known, remembering
from reviewer.secrets.named_values import may_hold_a_value

# A line can be part of a secret that only the lines around it give away: a long row, or a key's short last one.
_MAYBE_PART_OF_A_KEY = re.compile(r"[A-Za-z0-9+/]{24}|PRIVATE KEY|^\W*+[A-Za-z0-9+/=]++(?:\\n)?\W*$|=(?:\\n|[\"'])")


def masked(change: Change) -> Change:
    history = change.history
    intent, *texts = mask_all(
        [change.intent, *(text for file in change.files for text in (file.old_text, file.new_text))]
    )
    sides = zip(change.files, texts[::2], texts[1::2], strict=True)
    return replace(
        change,
        files=tuple(replace(file, old_text=old, new_text=new) for file, old, new in sides),
        new=_MaskedSnapshot(change.new),
        intent=intent,
        history=(lambda path, start, end: mask(history(path, start, end))) if history else None,
    )


def secrets_in(change: Change) -> KnownSecrets:
    with remembering(KnownSecrets()) as known:
        masked(replace(change, files=change.every_file))
    return known


def for_locating(snapshot: Snapshot) -> Snapshot:
    """Returns it for searches that only want to know where something is. Their lines must not be shown.

    Masking a match can take reading its whole file, which costs more than the search.
    """
    return snapshot.unmasked if isinstance(snapshot, _MaskedSnapshot) else snapshot


class _MaskedSnapshot(SnapshotView):
    @property
    def unmasked(self) -> Snapshot:
        return self._under

    @property
    def contents_digest(self) -> str:
        return digest(self._under.contents_digest, known_secrets())

    def read(self, path: str) -> str | None:
        text = self._under.read(path)
        return text and mask(text)

    def search(
        self, needles: Sequence[str], *, mode: SearchMode = "text", globs: Sequence[str] = ()
    ) -> Sequence[Match]:
        matches = self._under.search(needles, mode=mode, globs=globs)
        # One pass over all costs far less than one for each line, and nearly always finds nothing.
        clean = not any(find_secrets("\n".join(match.text for match in matches)))

        @lru_cache(maxsize=1)  # Matches come file by file.
        def lines(path: str) -> list[str]:
            return split_lines(self.read(path) or "")

        def text(match: Match) -> str:
            doubtful = _MAYBE_PART_OF_A_KEY.search(match.text) or may_hold_a_value(match.text)
            in_file = lines(match.path)[match.line - 1 : match.line] if doubtful else []
            if in_file:
                return in_file[0]
            return mask_known(match.text) if clean else mask(match.text)

        return [match._replace(text=text(match)) for match in matches]
