"""CSV and Ansible inventories, in which a name from LLDP or a peer stays text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_GROUP = re.compile(r"all|ungrouped|fabric|servers|role_\w+|layer_\d+|switch_\w+")  # such a host would hide the group


def as_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(headings)
    # No formulas, even in a spreadsheet that splits at semicolons.
    writer.writerows(
        [re.sub(r'(^|;)(?=[\s"]*[-=+@])', r"\1'", cell) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def safe_name(name: str) -> str:
    """In a host's name, Ansible would read ":22" as a port, "[1:9]" as a range and a leading "-" as an ssh option."""
    return re.sub(r"^[-.]|[^A-Za-z0-9_.-]|^$", "_", name)


def host_names(names: Mapping[str, str]) -> dict[str, str]:
    """A name that is not unique gets its key added."""
    plain = {key: safe_name(name) for key, name in names.items()}
    uses = Counter(plain.values())
    return {
        key: name if uses[name] == 1 and not _GROUP.fullmatch(name) else f"{name}-{safe_name(key.replace(':', ''))}"
        for key, name in plain.items()
    }


def as_inventory(group: str, hosts: Mapping[str, Any], children: Mapping[str, Any]) -> str:
    import yaml  # slow to import

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            """Ansible must not take it for a template."""
            is_plain = re.fullmatch("[A-Za-z0-9_.:/-]+", text)
            return self.represent_str(text) if is_plain else self.represent_scalar("!unsafe", text)

    Dumper.add_representer(str, Dumper.represent_text)
    return yaml.dump({group: {"hosts": hosts, "children": children}}, Dumper=Dumper, sort_keys=False)
