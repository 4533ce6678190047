"""Files on this machine: which ones go with a model or a track, and writing one safely."""

import contextlib
import json
import os
import re
import secrets
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree import ElementTree

# A path, or a name and its content.
File = str | os.PathLike[str] | tuple[str, bytes]

# The usual names of the files that go with a track's own, and what their names stand in place of.
SIDE_FILES = {"graph.xml": "quads", "pit_lane.ai": "fast_lane"}


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it has been written whole."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():  # A pipe or a device cannot be replaced.
        with open(target, "wb") as file:
            yield file
        return
    draft = target.with_name(f".trackd-{secrets.token_hex(8)}")
    mode = 0o600 if private else target.stat().st_mode & 0o777 if target.exists() else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def side_file_for(track: Path, usual: str) -> Path:
    """Where the graph or the pit lane of this track's file is, as trackctl has it."""
    name, found = re.subn(SIDE_FILES[usual], usual.split(".")[0], track.name, count=1, flags=re.I)
    return track.with_name(name if found else f"{track.stem}.{usual}")


def _buffers_of_gltf(content: bytes) -> list[str]:
    try:
        if content.startswith(b"glTF"):
            content = content[20 : 20 + struct.unpack_from("<I", content, 12)[0]]
        uris = [buffer.get("uri", "data:") for buffer in json.loads(content)["buffers"]]
        return [unquote(uri) for uri in uris if not uri.startswith("data:")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, struct.error):
        return []  # The server will say what is wrong with it.


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # Unlike Path's, it takes a name that is too long for a file that is not there.


def _named_by_model(model: Path, content: bytes) -> list[str]:
    """A model can have only files in its own folder or below sent with it."""
    names = []
    if model.suffix.lower() == ".obj":
        names = [os.fsdecode(name).strip() for name in re.findall(rb"mtllib([^\r\n]*)", content)]
    elif model.suffix.lower() in (".gltf", ".glb"):
        names = _buffers_of_gltf(content)
    paths = [Path(os.path.normpath(name.replace("\\", "/"))) for name in names]
    inside = [path for path in paths if not path.anchor and ".." not in path.parts]
    return [path.as_posix() for path in inside if _is_file(model.parent / path)]


def _tilesets_of(tile_map: Path, content: bytes) -> list[str]:
    """Tilesets may lie anywhere, so each is looked at, and no other kind of file is sent."""

    def is_tileset(path: Path) -> bool:
        try:
            with open(path, "rb") as file:
                return bool(next(ElementTree.iterparse(file, ["start"]))[1].tag == "tileset")
        except ElementTree.ParseError:
            return False

    try:
        names = [tileset.get("source", "") for tileset in ElementTree.fromstring(content).findall("tileset")]
    except ElementTree.ParseError:
        return []
    return [name for name in names if _is_file(tile_map.parent / name) and is_tileset(tile_map.parent / name)]


def _side_files_of(path: Path, content: bytes) -> list[str]:
    suffix = path.suffix.lower()
    if suffix == ".tmx":
        return _tilesets_of(path, content)
    if suffix not in (".xml", ".ai"):
        return _named_by_model(path, content)
    candidates = [side_file_for(path, "graph.xml" if suffix == ".xml" else "pit_lane.ai")]
    if suffix == ".xml" and not _is_file(path.with_name("quads.xml")):
        candidates.append(path.with_name("graph.xml"))
    return [other.name for other in candidates if _is_file(other) and other != path][:1]


def _read(file: File) -> tuple[str, bytes]:
    return file if isinstance(file, tuple) else (Path(file).name, Path(file).read_bytes())


def read_with_side_files(file: File, side_files: Iterable[File] | None) -> Iterator[tuple[str, bytes]]:
    """Each one's name and content in turn. With no `side_files`, those that the first needs are found."""
    if not isinstance(file, tuple):
        tracks = [Path(file, name) for name in ("quads.xml", "fast_lane.ai", "ai/fast_lane.ai")]
        file = next(filter(_is_file, tracks), file)
    name, content = _read(file)
    yield name, content
    if isinstance(side_files, (str, os.PathLike)):
        raise TypeError("side_files must be a list of files")
    if side_files is not None:
        yield from map(_read, side_files)
    elif not isinstance(file, tuple):
        for other in dict.fromkeys(_side_files_of(Path(file), content)):
            yield other, (Path(file).parent / other).read_bytes()
