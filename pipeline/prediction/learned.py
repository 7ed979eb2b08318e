"""Which posts a detector has learned from, kept as hashes, so that it is never scored on them."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ...features.text.cleaning import clean_text
from ...features.threads import Thread
from .manifest import Manifest


def hash_response(cleaned: str) -> str:
    """Name a cleaned response, whatever its case, spaces and punctuation."""
    letters = "".join(filter(str.isalnum, cleaned.casefold())) or cleaned
    return hashlib.sha256(letters.encode("utf-8", "surrogatepass")).hexdigest()[:10]


def hash_posts(manifest: Manifest, threads: Sequence[Thread]) -> list[str]:
    """Hash raw threads as `Manifest.learned` does."""
    return [hash_response(clean_text(row.response, manifest.cleaning)) for row in threads]


def find_learned(manifest: Manifest, threads: Sequence[Thread]) -> np.ndarray:
    """Mark the raw threads that the detector learned from, in training or in adapting."""
    if not (learned := set(manifest.learned)):
        return np.zeros(len(threads), bool)
    return np.array([name in learned for name in hash_posts(manifest, threads)], bool)
