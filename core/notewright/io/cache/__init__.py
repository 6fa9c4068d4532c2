"""The cache on disk, and the digests of data and code that key it."""

from notewright.io.cache.source_code import code_digest
from notewright.io.cache.store import cache_root, cached, digest, file_digest

__all__ = ["cache_root", "cached", "code_digest", "digest", "file_digest"]
