"""Importing and exporting tracks, and the uploads that files of any size go through."""

import contextlib
import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from trackd._errors import Error
from trackd._results import Exported, Imported
from trackd._service.caller import ClientBase
from trackd._service.connection import is_transient
from trackd._service.convert import decode
from trackd._service.local_files import SIDE_FILES, File, read_with_side_files, replacing, side_file_for
from trackd.v1.upload_service_pb2 import DeleteUploadRequest, DeleteUploadResponse

_CHUNK_BYTES = 1 << 20
_UPLOAD_PATIENCE_S = 15
_FORMATS_BY_SUFFIX = {"": "json", "csv": "centerline-csv", "xml": "stk", "ai": "assetto-corsa", "trackd": "ship"}


class FileCalls(ClientBase):
    """A file is a path, or a pair of a name and bytes."""

    def import_track(
        self, file: File, *, format: str = "", frame: str = "", closed: bool | None = None, line: int = 0,
        width_m: float | None = None, side_files: Iterable[File] | None = None, expected_revision: int | None = None,
    ) -> Imported:
        """Replaces the track with a file's, or adds a race line to it. It creates the session if it is new.

        The format is told from the content. A graph, a pit lane, tilesets and buffers are found
        beside a path, unless `side_files` is given.
        """
        with self._sending(file, side_files) as files:
            return decode(Imported, self._ask(
                "ImportTrack", create_session=True, files=files, format=format, frame=frame, closed=closed,
                line=line, width_m=width_m, write={"expected_revision": expected_revision}))

    def export_track(
        self, path: str | os.PathLike[str] | None = None, *, format: str = "", frame: str = "", line: int = 0,
        vehicle: str = "gt", at: int | str | None = None, min_revision: int = 0,
    ) -> Exported:
        """Gives the track as a file, and writes it to `path` if there is one, with its side files beside it.

        The default format goes by the path's extension, and is JSON without one.
        """
        suffix = Path(path or "").suffix.lower()[1:]
        pieces = defaultdict(list)
        notes: list[str] = []
        with self._start("ExportTrack", format=format or _FORMATS_BY_SUFFIX.get(suffix, suffix), frame=frame,
                         line=line, vehicle=vehicle, at=at, min_revision=min_revision) as parts:
            for part in parts:
                pieces[part.side_file].append(part.data)
                notes += part.notes
        data = b"".join(pieces.pop("", []))
        side_files = {name: b"".join(pieces[name]) for name in pieces}
        if path is not None:
            # Only the known side files are written, whatever name a server gives.
            beside = {side_file_for(Path(path), name): side_files[name] for name in SIDE_FILES if name in side_files}
            for target, content in {Path(path): data, **beside}.items():
                with replacing(target) as file:
                    file.write(content)
        return Exported(part.revision, data, side_files, tuple(notes))

    @contextlib.contextmanager
    def _sending(self, file: File, side_files: Iterable[File] | None) -> Iterator[list[dict[str, Any]]]:
        """The `files` of a request. Those that do not fit in it are uploaded, and discarded if it fails."""
        files: list[dict[str, Any]] = []
        room = _CHUNK_BYTES
        try:
            for name, content in read_with_side_files(file, side_files):
                if len(content) <= room:
                    room -= len(content)
                    files.append({"name": name, "content": content})
                else:
                    started = self._ask("StartUpload", size_bytes=len(content))
                    files.append({"name": name, "upload_id": started.upload_id})
                    self._upload(started.upload_id, content)
            yield files
        except BaseException:
            for upload_id in [sent["upload_id"] for sent in files if "upload_id" in sent]:
                with contextlib.suppress(Error):
                    self.call(DeleteUploadRequest(upload_id=upload_id), DeleteUploadResponse, timeout=2)
            raise

    def _upload(self, upload_id: str, content: bytes) -> None:
        def send(rpc: str, **fields: Any) -> Any:
            attempt = functools.partial(self._ask, rpc, upload_id=upload_id, **fields)
            return self._connection.persist(attempt, _UPLOAD_PATIENCE_S, is_transient)

        sent = 0
        while sent < len(content):
            sent = send("WriteUpload", offset_bytes=sent, data=content[sent : sent + _CHUNK_BYTES]).received_bytes
        send("FinishUpload", sha256=hashlib.sha256(content).hexdigest())
