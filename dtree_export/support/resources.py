"""Where `schema/` and `templates/` are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

SCHEMAS = _ROOT / "schema"
TEMPLATES = _ROOT / "templates"
