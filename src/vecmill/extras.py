"""The command that installs an extra into the running Python."""

import importlib.metadata
import importlib.util
import re
import sys


def install_command(extra: str) -> str:
    """It names the extra's own libraries, since "vecmill" on PyPI is not this package.

    Double quotes are the only ones that both POSIX shells and cmd.exe take.
    """
    if extra == "gensim" and sys.version_info >= (3, 14):
        return "conda install -c conda-forge gensim (pip has it only up to Python 3.13)"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    has_pip = importlib.util.find_spec("pip") is not None  # uv's environments lack it
    installer = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    return " ".join([installer, *(f'"{library}"' for library in _libraries_of(extra))])


def _libraries_of(extra: str) -> list[str]:
    try:
        requirements = importlib.metadata.requires("vecmill") or []
    except importlib.metadata.PackageNotFoundError:  # run from a clone, without being installed
        return [f".[{extra}]"]
    libraries = []
    for requirement in requirements:
        library, _, condition = requirement.partition(";")
        is_for_this_system = "sys_platform" not in condition or sys.platform in condition
        if re.search(rf"extra == .{extra}\W", condition) and is_for_this_system:
            libraries.append(library.strip())
    return libraries
