"""Renders a server's variables. Ansible's own message for a bad template quotes it, and it may be a password."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.template import is_trusted_as_template, trust_as_template

from ...module_utils.errors import AccelError, about
from ...module_utils.masking import secrets_in

_AS_TEXT = "If it is meant as it is written, put !unsafe before it, or encrypt it with `ansible-vault encrypt_string`."
# A comment, or braces with no name in them. Ansible renders these, and so silently makes another password.
_BY_ACCIDENT = re.compile(r"""(?s)\{#.*#\}|\{\{[^A-Za-z'"]*\}\}""")


def _leaves(value: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, str(key)))
    elif isinstance(value, list):
        for position, inner in enumerate(value, start=1):
            yield from _leaves(inner, (*path, f"entry {position}"))
    else:
        yield path, value


def _is_secret(key: str) -> bool:
    return key == "api_key" or bool(secrets_in({key: "any"}))


class Variables:
    """One server's, each rendered only when it is asked for."""

    def __init__(self, templar: Any, written: Mapping[str, Any]) -> None:
        self.written = written
        self._templar = templar.copy_with_new_env(available_variables=written)

    def _render(self, value: object) -> Any:
        # In a list, from which `omit` drops out.
        return next(iter(self._templar.template([value])), None)

    def _check(self, key: str, leaf: Any) -> None:
        if _is_secret(key) and is_trusted_as_template(leaf) and "raw" not in leaf and _BY_ACCIDENT.search(leaf):
            raise AccelError("Ansible takes its braces for a template, and would change it", _AS_TEXT)
        try:
            self._render(leaf)
        except AnsibleUndefinedVariable as error:
            found = re.search(r"'(\w+)' is undefined", str(error))
            # A name from anywhere else could be a part of a password.
            name = found[1] if found and not _is_secret(key) and found[1] in str(leaf) else "something that it uses"
            raise AccelError(f"it is a template, and {name} is not defined", f"Define that. {_AS_TEXT}") from None
        except AnsibleError:
            raise AccelError(
                "it, or a variable that it uses, has braces that Ansible cannot render as a template",
                f"Correct that. {_AS_TEXT}",
            ) from None

    def get(self, name: str) -> Any:
        value = self.written.get(name)
        for path, leaf in _leaves(value, (name,)):
            if isinstance(leaf, str) and "{" in leaf:
                with about(": ".join(path)):
                    self._check(path[-1], leaf)
        try:
            return self._render(value)
        except AnsibleError:
            raise AccelError(f"{name} cannot be rendered or decrypted", "Check the vault's password.") from None

    def peek(self, *path: str | int) -> Any:
        """One part, whatever is wrong with the rest. None where it is missing or cannot be rendered."""
        value: Any = self.written
        with suppress(AnsibleError, LookupError, TypeError):
            for key in path:
                value = value[key]
                if not isinstance(value, (dict, list)):
                    try:
                        value = self._render(value)
                    except AnsibleError:
                        # An expression renders only the part that it takes. It is too slow to be the first choice.
                        expression = str(path[0]) + "".join(f"[{each!r}]" for each in path[1:])
                        return self._templar.evaluate_expression(trust_as_template(expression))
            return value
        return None
