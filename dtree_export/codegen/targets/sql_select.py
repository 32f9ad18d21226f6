"""The table that a whole SELECT reads: a name, or a Jinja expression such as dbt's `ref`."""

import re

from dtree_export.codegen.targets.sql_dialects import Dialect
from dtree_export.errors import OptionError, option

_JINJA = re.compile(r"\{\{[^{}]+\}\}")
_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`{}();]+'
_NAME = re.compile(rf"(?:{_PART})(?:\.(?:{_PART}))*")
# Jinja would start a tag at the one, and make a line feed of the other.
_ESCAPES = {"{": "{{ '{' }}", "\r": r"{{ '\r' }}"}


def is_jinja(table: str) -> bool:
    return bool(_JINJA.fullmatch(table.strip()))


def relation(table: str, dialect: Dialect) -> str:
    """Spell a table's name. Dots part it from its schema's, unless they are within quotes."""
    table = table.strip()
    if is_jinja(table):
        return table
    parts = [part.strip() for part in re.findall(_PART, table)]
    if not (_NAME.fullmatch(table) and all(parts)):
        raise OptionError(
            f"{option('table')} must be a name such as loans, risk.loans or "
            f"risk.\"Loans (new)\", or dbt's {{{{ ref('loans') }}}}, not {table!r}."
        )
    spelt = []
    for part in parts:
        quote = part[0] if part[0] in '"`' else ""
        name = part[1:-1].replace(quote * 2, quote) if quote else part
        dialect.check_names([name], [])
        spelt.append(dialect.column(name) if quote else dialect.table(name))
    return ".".join(spelt)


def escape_jinja(text: str) -> str:
    """Return a template that renders as this text."""
    return re.sub(r"\{(?=[{%#\r])|\r", lambda found: _ESCAPES[found[0]], text)


def unescape_jinja(template: str) -> str:
    plain = {escape: text for text, escape in _ESCAPES.items()}
    return re.sub("|".join(map(re.escape, plain)), lambda found: plain[found[0]], template)
