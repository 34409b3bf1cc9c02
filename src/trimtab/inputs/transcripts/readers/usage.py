"""Usage as providers report it. They disagree on whether input includes cached tokens."""

from trimtab.core.usage import Usage


def inclusive_usage(
    context: int,
    output: int,
    cache_read: int,
    cache_write: int = 0,
    *,
    model: str = "",
    usd: float = 0,
) -> Usage:
    """From a count of input that includes the cached tokens."""
    cache_read = min(cache_read, context)
    cache_write = min(cache_write, context - cache_read)
    fresh = context - cache_read - cache_write
    return Usage(0, 0, fresh, output, cache_read, cache_write, 0, model, usd)
