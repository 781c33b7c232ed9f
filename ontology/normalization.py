"""The canonical form under which two spellings are the same term."""

import unicodedata


def normalize_term(text: str) -> str:
    """Return `text` in NFKC, case-folded, with whitespace trimmed and collapsed."""
    # Case folding can decompose a character, so NFKC is applied again to make the function idempotent.
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())
