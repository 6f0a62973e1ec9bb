"""Taking the author's paths, names and credentials out of text, settings and code."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from optifeat.study.store.code_digest import same_syntax

_NAME, _FOLDER = "NAME", "FOLDER"
# They name nobody, and are ordinary words in messages and code.
_COMMON_NAMES = {"admin", "localhost", "root", "runner", "ubuntu", "user"}
_SYSTEM_FOLDERS = {"bin", "dev", "etc", "lib", "proc", "sys", "usr"}
_HOME_FOLDERS = {"home", "Users"}

_CREDIT = re.compile(r"__(author|contact|copyright|credits|email|maintainer)__\s*=")
_URL = re.compile(
    r"(?P<scheme>\b[a-z][a-z0-9+.-]*://)(?P<user>[^\s/'\"]*@)?(?P<rest>[^\s?#'\"]*)(\?[^\s#'\"]*)?"
)
_START = r"(?:file:/*|sqlite:///|~\w*)?/(?=[^\s/])|[A-Za-z]:\\"
_WHOLE_PATH = re.compile(rf"(?:{_START}).*")
# Within quotes a path may hold spaces. Elsewhere a space ends it, unless a separator follows soon.
_PATH = re.compile(
    rf"(?<=')(?:{_START})[^'\n]*(?=')|(?<=\")(?:{_START})[^\"\n]*(?=\")"
    rf"|(?<![\w./\\<>)\]}}*+~-])(?:{_START})(?:[^\s'\",;:()\[\]<>]| (?=[\w.-]+/\w))+"
)


class Redactor:
    """Each path gives way to its last part, and each user or host name to NAME."""

    def __init__(self, folders: Iterable[str], names: Iterable[str]):
        # A folder at the top, such as /data or /usr, is nobody's in particular.
        deep = {folder for folder in folders if len(Path(folder).parts) > 2}
        self._folders = _any_of(deep, r"(?<![\w.])", r"(?![\w-])")
        own = {name for name in names if name.lower() not in _COMMON_NAMES}
        self._names = _any_of(own, r"(?i)(?<![^\W_])", r"(?![^\W_])")
        self._renamed: dict[str, str] = {}

    def prose(self, text: str) -> str:
        return self._names.sub(_NAME, self._without_paths(text))

    def setting(self, value: Any) -> Any:
        """A bare name stays, since a user called max must not change `mode: max`."""
        if isinstance(value, dict):
            return {key: self.setting(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.setting, value))
        if not isinstance(value, str):
            return value
        if value not in self._renamed:
            is_path = _WHOLE_PATH.fullmatch(value)
            new = self._last_part(value) if is_path else self._without_paths(value)
            if new == value:
                return value
            while new in self._renamed.values():  # Two swept paths must stay two variants.
                new = f"other-{new}"
            self._renamed[value] = new
        return self._renamed[value]

    def code(self, source: str) -> tuple[str, list[int]]:
        """Return the source, and the numbers of the lines whose meaning that changes.

        Comments, docstrings and credits are treated as prose. Elsewhere a slash may be a division,
        and a name a variable, so only credentials and the paths that are surely local go.
        """
        lines, changed = source.split("\n"), []
        for index, line in enumerate(list(lines)):
            if (as_prose := self.prose(line)) == line or line.startswith("#!/usr/bin/env"):
                continue
            before = "\n".join(lines)
            lines[index] = as_prose
            if _CREDIT.match(line) or same_syntax(before, "\n".join(lines)):
                continue
            lines[index] = self._without_paths(line, in_code=True)
            if not same_syntax(before, "\n".join(lines)):
                changed.append(index + 1)
        return "\n".join(lines), changed

    def trace_in(self, text: str) -> str:
        """Return a local folder or name that the text still holds, if any."""
        found = self._folders.search(text) or self._names.search(text)
        return found[0] if found else ""

    def _without_paths(self, text: str, in_code: bool = False) -> str:
        def url(match: re.Match[str]) -> str:
            if in_code and not match["user"]:
                return match[0]
            user = "git@" * (match["user"] == "git@")  # The same for all, and needed.
            host, slash, path = match["rest"].partition("/")
            return match["scheme"] + user + self._names.sub(_NAME, host) + slash + path

        def path(match: re.Match[str]) -> str:
            return match[0] if in_code and not _is_local(match[0]) else self._last_part(match[0])

        # The known folders first, since they may hold any character.
        text = self._folders.sub(f"/home/{_FOLDER}", _URL.sub(url, text))
        return _PATH.sub(path, text).replace(f"/home/{_FOLDER}", _FOLDER)

    def _last_part(self, path: str) -> str:
        parts = re.split(r"[/\\]+", self._folders.sub(f"/{_FOLDER}", path).rstrip("/\\"))
        return self._names.sub(_NAME, parts[-1])


def _is_local(path: str) -> bool:
    top, _, rest = re.sub(r"^(file:|sqlite:)?/+", "", path).partition("/")
    if re.match(r"[A-Za-z]:\\|~\w", top):
        return True
    is_here = top not in _SYSTEM_FOLDERS and top.isidentifier() and Path("/", top).is_dir()
    return bool(rest) and (top in _HOME_FOLDERS or is_here)


def _any_of(words: set[str], before: str, after: str) -> re.Pattern[str]:
    longest_first = sorted(words, key=len, reverse=True)
    return re.compile(f"{before}({'|'.join(map(re.escape, longest_first)) or '(?!)'}){after}")
