"""Prints pip constraints that pin each dependency to its floor in pyproject.toml."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["sklearn"]:
    name, floor = re.split("[>=,;]+", requirement)[:2]
    sys.stdout.write(f"{name}=={floor}\n")
