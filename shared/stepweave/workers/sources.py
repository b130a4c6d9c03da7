"""Imports the project's modules from the text that they had when the tools were loaded.

So a worker that starts later runs the same code, whatever has been saved since. Python's cache of byte code is not
used for them, because it misses an edit that keeps a file's size and is made within the same second.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from stepweave.tools.toolbox import Toolbox, load_tools


class Sources:
    def __init__(self, tools_file: Path, texts: dict[str, bytes]) -> None:
        """`texts` is by path, and grows as other modules are read."""
        self._file, self._folder, self.texts = tools_file, tools_file.resolve().parent, texts

    def load(self) -> Toolbox:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        return Toolbox(load_tools(self._file, self._loader))

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and self._is_own(Path(spec.origin)):
            spec.loader = self._loader(name, spec.origin)
        return spec

    def _is_own(self, file: Path) -> bool:
        return file.is_relative_to(self._folder) and "site-packages" not in file.relative_to(self._folder).parts

    def _loader(self, name: str, path: str) -> SourceFileLoader:
        return _Loader(name, path, self.texts)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, texts: dict[str, bytes]) -> None:
        super().__init__(name, path)
        self._texts = texts

    def get_code(self, fullname: str) -> CodeType:
        if self.path not in self._texts:
            self._texts[self.path] = self.get_data(self.path)
        return self.source_to_code(self._texts[self.path], self.path)
