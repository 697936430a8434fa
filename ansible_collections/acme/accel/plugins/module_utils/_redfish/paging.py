"""Collections that come in pages."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import AccelError
from .documents import Document, array, canonical, dig, link, string

MOST_MEMBERS = 10_000
MOST_PAGES = 500


def walk(collection: str | None, read: Callable[[str], Document | None]) -> dict[str, Document]:
    """Each member's entry, by its path. An entry is a link, or the whole member if the BMC expanded it."""
    members: dict[str, Document] = {}
    seen: set[str] = set()
    path, was_linked = collection, False
    for _ in range(MOST_PAGES):
        page = read(path) if path else None
        before = len(seen)
        for entry in array(page, "Members"):
            member = link(entry)
            if member and canonical(member) not in seen:
                seen.add(canonical(member))
                members[member] = entry
        count, following = dig(page, "Members@odata.count"), string(page, "Members@odata.nextLink")
        if len(seen) > MOST_MEMBERS:
            break
        if len(seen) == before:
            if was_linked and following and array(page, "Members"):
                raise AccelError(f"the pages of {collection} go round in a loop", "Restart the BMC.")
            return members
        # Some count a page, some the whole; and some stop at a page's end without a link to the next.
        is_whole = isinstance(count, int) and len(seen) >= count
        if not following and (is_whole or not isinstance(count, int)):
            return members
        path, was_linked = following or f"{collection}?$skip={len(seen)}", bool(following) and not is_whole
    raise AccelError(f"{collection} has over {MOST_MEMBERS} members or {MOST_PAGES} pages", "Restart the BMC.")
