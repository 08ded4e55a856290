"""Keeps the places of files, and with them a user's name, out of all that a run folder or a page holds."""

import os
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from cifar_report.text import as_text

# How a text begins if it says where a file lies: /a/b, \\server\a, C:\a, ~/a, ../a or file://
LOCATION = r"^(/[^/]+/|//|\\\\|[A-Za-z]:[/\\]|~[\w.-]*[/\\]|\.\.[/\\]|(?i:file):/)"
_LOCATION = re.compile(LOCATION)
_HOME = re.compile(r"(.*?/)?(home|users|documents and settings|media)/[^/]+/|~[^/]*/", re.IGNORECASE)


def public_path(path: Path) -> str:
    """A path as a report may show it: relative if it was given so, and else only its last part."""
    if not path.is_absolute() and ".." not in path.parts:
        return as_text(path.as_posix())
    resolved = path.resolve()
    is_home = resolved == Path.home() or _HOME.fullmatch(resolved.as_posix() + "/")
    return "~" if is_home else as_text(resolved.name)


def public_ids(ids: list[str]) -> list[str]:
    """Ids that are locations lose their root: the folders that they share, and any home folder.

    Ids that differed still differ. Those from several roots get a numbered one only if they need it for that.

    >>> public_ids(["/home/alice/pets/cat/1.jpg", "/home/alice/pets/dog/1.jpg", "/mnt/d/2.jpg", "item 4"])
    ['cat/1.jpg', 'dog/1.jpg', '2.jpg', 'item 4']
    """
    by_root: dict[str, dict[str, str]] = defaultdict(dict)
    for text in filter(_LOCATION.match, ids):
        root, rest = _split_root(text)
        by_root[root][text] = rest
    if not by_root:
        return ids
    shortened = [_without_shared_folders(by_root[root]) for root in sorted(by_root)]
    public = {text: rest for paths in shortened for text, rest in paths.items()}
    if len({public.get(text, text) for text in ids}) < len(set(ids)):
        public = {text: f"root{n}/{rest}" for n, paths in enumerate(shortened, 1) for text, rest in paths.items()}
    return [public.get(text, text) for text in ids]


def _split_root(location: str) -> tuple[str, str]:
    """(the home folder, or else the drive, server or top folder; the rest of the path)."""
    path = location.replace("\\", "/")
    if path[:5].lower() == "file:":
        path = unquote(path[5:])
    root = _HOME.match(path) or re.match(r"(\.\./)+|/*([^/]+/)?", path)
    assert root is not None
    return root[0], path[root.end() :]


def _without_shared_folders(paths: dict[str, str]) -> dict[str, str]:
    shared = os.path.commonprefix(list(paths.values())).rfind("/") + 1  # noqa: RUF071
    return {text: path[shared:] for text, path in paths.items()}
