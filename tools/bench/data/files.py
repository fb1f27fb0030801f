"""Cuts streams of lines into files, and keeps generated inputs for later runs."""

import gzip
import io
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench.data.columns import Columns
from bench.data.stream import Stream
from bench.data.workload import Workload
from bench.units import MIB

_PIECE_BYTES = 4 * MIB
_LINES_A_BATCH = 100_000


class FileWriter:
    """Writes one stream's lines into files, each going on where the last one ended."""

    def __init__(self, stream: Stream, workload: Workload, purpose: str) -> None:
        self._stream = stream
        self._gzip = workload.gzip
        columns = Columns(workload, f"{purpose} {stream.file_name}")
        self._batches = stream.batches(columns, min(_LINES_A_BATCH, workload.scaled(10 * _LINES_A_BATCH)))
        self._pending = io.BytesIO()

    def take(self, size: int) -> bytes:
        """The next whole lines: `size` bytes, and the rest of the line in which they end."""
        text = bytearray()
        while len(text) < size:
            piece = self._pending.read(size - len(text) - 1) + self._pending.readline()
            if not piece:
                self._pending = io.BytesIO((next(self._batches).str.join("\n").item() + "\n").encode())
            text += piece
        return bytes(text)

    def write(self, folder: Path, number: str, size: int) -> Path:
        path = folder / (self._stream.file_name.format(number) + (".gz" if self._gzip else ""))
        path.parent.mkdir(parents=True, exist_ok=True)
        with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) if self._gzip else path.open("wb") as file:
            if self._stream.header:
                file.write(f"{self._stream.header}\n".encode())
            for start in range(0, size, _PIECE_BYTES):
                file.write(self.take(min(_PIECE_BYTES, size - start)))
        return path


def _generate(streams: Sequence[Stream], workload: Workload, folder: Path) -> None:
    for stream in streams:
        writer = FileWriter(stream, workload, "input")
        files = max(1, round(workload.files * stream.share))
        for number in range(files):
            writer.write(folder, f"{number:06}", max(1, int(workload.size * stream.share / files)))


def cached_input(name: str, streams: Sequence[Stream], workload: Workload, cache: Path) -> Path:
    """The folder of an input, generated unless the cache has it. It appears whole or not at all."""
    folder = cache / f"seed{workload.seed}" / workload.label / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as partial:
            _generate(streams, workload, Path(partial, name))
            shutil.move(Path(partial, name), folder)
        os.sync()  # or the write-back would slow the first program that is timed
    return folder
