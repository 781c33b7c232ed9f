"""The canonical form under which two spellings are the same term."""

import unicodedata

# A longer text is a sentence, not a term. It could also exceed Neo4j's limit on the size of an index key.
MAX_TERM_LENGTH = 100


def normalize_term(text: str) -> str:
    """Return `text` in NFKC, case-folded, with whitespace trimmed and collapsed."""
    # Case folding can decompose a character, so NFKC is applied again to make the function idempotent.
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def normalize_name(text: str) -> str:
    """Return the form in which ids and labels are compared: "hot_work" equals "Hot work"."""
    return normalize_term(text.replace("_", " "))
