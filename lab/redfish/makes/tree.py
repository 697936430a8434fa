"""A BMC's documents, by path."""

from lab.redfish.service import Json

Tree = dict[str, Json]


def lay(tree: Tree, path: str, properties: Json) -> None:
    """Merges into a copy, because a capture is shared. `...` takes a property away."""

    def merged(old: object, new: Json) -> Json:
        kept = old if isinstance(old, dict) else {}
        laid = {key: merged(kept.get(key), value) if isinstance(value, dict) else value for key, value in new.items()}
        return {key: value for key, value in (kept | laid).items() if value is not ...}

    tree[path] = merged(tree[path], properties)
