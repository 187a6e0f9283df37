"""Print a pin for the lowest version of each library that pyproject.toml allows users."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
requirements = [
    *project["dependencies"],
    *(each for extra in project["optional-dependencies"].values() for each in extra),
]
lowest = dict(match.groups() for each in requirements if (match := re.match(r"([\w-]+)>=([\d.]+)", each)))
del lowest["torch"]  # CI has a CPU build of one version only
print(*(f"{name}=={version}" for name, version in lowest.items()), sep="\n")
