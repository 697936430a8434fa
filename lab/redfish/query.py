"""A collection as a request's query and the BMC's faults shape it."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qs


def shape(
    page: dict[str, Any], query: str, documents: Mapping[str, Any], faulty: Callable[[str], bool]
) -> dict[str, Any]:
    parameters = parse_qs(query)
    skip = int(parameters.get("$skip", ["0"])[0])
    members, page = page["Members"], dict(page)
    if any(map(faulty, ("paged", "paged_without_link", "paging_loop"))):
        page["Members"] = members[skip : skip + 1]
        if skip + 1 < len(members) and not faulty("paged_without_link"):
            page["Members@odata.nextLink"] = f"{page['@odata.id']}?$skip={0 if faulty('paging_loop') else skip + 1}"
    if "$expand" in parameters:
        page["Members"] = [documents.get(member["@odata.id"], member) for member in page["Members"]]
    return page
