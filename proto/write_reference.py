#!/usr/bin/python3
"""Writes docs/api-reference.md from the comments in the API's .proto files.

It fails, and names them, if any RPCs, fields or enum values have no comment.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    ServiceDescriptorProto,
)

PROTO = Path(__file__).resolve().parent
PAGE = PROTO.parent / "docs" / "api-reference.md"
PACKAGE = ".trackd.v1."

OPENING = """\
# API reference

<!-- `./run format` writes this page from the .proto files. Edit their comments, not this page. -->

This page lists every RPC and message of the package `trackd.v1`. The [API guide](api.md) explains what they
have in common, such as timeouts, edit batches and errors, and the [glossary](glossary.md) defines the terms."""

# Where a declaration is in its file's descriptor: field numbers and list indexes, in turn.
SourcePath = tuple[int, ...]


def read_files() -> list[FileDescriptorProto]:
    """The API's files with their comments: those of the services first, then the shared ones."""
    names = [str(path.relative_to(PROTO)) for path in PROTO.glob("trackd/v1/*.proto")]
    with tempfile.NamedTemporaryFile() as output:
        command = ["protoc", "-I.", "--include_source_info", f"-o{output.name}", *names]
        if subprocess.run(command, cwd=PROTO).returncode != 0:
            sys.exit(1)  # protoc has said why.
        files = FileDescriptorSet.FromString(output.read()).file
    return sorted(files, key=lambda file: (not file.service, file.name))


def escape(text: str) -> str:
    """Keeps Markdown from reading a comment's punctuation as markup, but for its `code`."""
    return re.sub(r"(`[^`]*`)|([*<\[\\]|\b_)", lambda match: match[1] or "\\" + match[2], text)


def link(name: str) -> str:
    """A link to the heading `name`, by GitHub's rule for anchors."""
    return f"[{name}](#{name.lower().replace('.', '')})"


def type_link(full_name: str) -> str:
    if full_name.startswith(PACKAGE):
        return link(full_name.removeprefix(PACKAGE))
    return full_name.lstrip(".")


def value_type(field: FieldDescriptorProto) -> str:
    scalar: str = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    return type_link(field.type_name) if field.type_name else scalar


def field_type(field: FieldDescriptorProto, message: DescriptorProto) -> str:
    for nested in message.nested_type:
        if nested.options.map_entry and field.type_name.endswith(f".{message.name}.{nested.name}"):
            return f"map from {value_type(nested.field[0])} to {value_type(nested.field[1])}"
    if field.label == FieldDescriptorProto.LABEL_REPEATED:
        return f"repeated {value_type(field)}"
    return "optional " * bool(field.proto3_optional) + value_type(field)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


class FileSection:
    """One .proto file's part of the page. Each generator yields blocks of Markdown."""

    def __init__(self, file: FileDescriptorProto) -> None:
        self.file = file
        self.uncommented: list[str] = []
        self._comments = {
            tuple(place.path): f"{place.leading_comments}\n{place.trailing_comments}"
            for place in file.source_code_info.location
        }

    def blocks(self) -> Iterator[str]:
        yield f"## {Path(self.file.name).name}"
        yield from self._paragraphs((FileDescriptorProto.SYNTAX_FIELD_NUMBER,))
        for i, service in enumerate(self.file.service):
            yield from self._service(service, (FileDescriptorProto.SERVICE_FIELD_NUMBER, i))
        for i, message in enumerate(self.file.message_type):
            yield from self._message(message, "", (FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, i))
        for i, enum in enumerate(self.file.enum_type):
            yield from self._enum(enum, "", (FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER, i))

    def _paragraphs(self, path: SourcePath) -> list[str]:
        paragraphs = re.split(r"\n\s*\n", self._comments.get(path, ""))
        return [escape(" ".join(text.split())) for text in paragraphs if text.strip()]

    def _cell(self, name: str, path: SourcePath) -> str:
        """The comment of something that must have one, on one line."""
        text = " ".join(self._paragraphs(path))
        if not text:
            self.uncommented.append(f"proto/{self.file.name}: {name} has no comment")
        return text

    def _service(self, service: ServiceDescriptorProto, path: SourcePath) -> Iterator[str]:
        yield f"### {service.name}"
        yield from self._paragraphs(path)
        rows = [
            (
                f"`{rpc.name}`",
                "stream of " * rpc.client_streaming + type_link(rpc.input_type),
                "stream of " * rpc.server_streaming + type_link(rpc.output_type),
                self._cell(f"{service.name}.{rpc.name}", (*path, service.METHOD_FIELD_NUMBER, i)),
            )
            for i, rpc in enumerate(service.method)
        ]
        yield table(("RPC", "Request", "Response", "What it does"), rows)

    def _message(self, message: DescriptorProto, scope: str, path: SourcePath) -> Iterator[str]:
        name = scope + message.name
        # Nested types come first, as in the files, whose comments refer to them as "above".
        for i, nested in enumerate(message.nested_type):
            if not nested.options.map_entry:
                nested_path = (*path, message.NESTED_TYPE_FIELD_NUMBER, i)
                yield from self._message(nested, f"{name}.", nested_path)
        for i, enum in enumerate(message.enum_type):
            yield from self._enum(enum, f"{name}.", (*path, message.ENUM_TYPE_FIELD_NUMBER, i))
        yield f"### {name}"
        yield from self._paragraphs(path)
        rows = []
        oneofs: dict[int, list[str]] = {}
        for i, field in enumerate(message.field):
            comment = self._cell(f"{name}.{field.name}", (*path, message.FIELD_FIELD_NUMBER, i))
            rows.append((f"`{field.name}`", str(field.number), field_type(field, message), comment))
            # protoc puts each optional field in a oneof of its own.
            if field.HasField("oneof_index") and not field.proto3_optional:
                oneofs.setdefault(field.oneof_index, []).append(f"`{field.name}`")
        yield table(("Field", "Number", "Type", "Meaning"), rows) if rows else "It has no fields."
        for i, members in oneofs.items():
            rule = f"The oneof `{message.oneof_decl[i].name}` holds one of {', '.join(members)}."
            yield " ".join([rule, *self._paragraphs((*path, message.ONEOF_DECL_FIELD_NUMBER, i))])

    def _enum(self, enum: EnumDescriptorProto, scope: str, path: SourcePath) -> Iterator[str]:
        yield f"### {scope}{enum.name}"
        yield from self._paragraphs(path)
        rows = [
            (
                f"`{value.name}`",
                str(value.number),
                self._cell(value.name, (*path, enum.VALUE_FIELD_NUMBER, i)),
            )
            for i, value in enumerate(enum.value)
        ]
        yield table(("Value", "Number", "Meaning"), rows)


def contents(files: Sequence[FileDescriptorProto]) -> Iterator[str]:
    rows = [
        (link(service.name), ", ".join(f"`{rpc.name}`" for rpc in service.method))
        for file in files
        for service in file.service
    ]
    yield table(("Service", "RPCs"), rows)
    shared = ", ".join(link(Path(file.name).name) for file in files if not file.service)
    yield f"The messages that services share are in {shared}."


def main() -> str | None:
    """Returns what is wrong, if anything."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if the page is out of date")
    check = parser.parse_args().check

    files = read_files()
    blocks = [OPENING, *contents(files)]
    faults = []
    for section in map(FileSection, files):
        blocks += section.blocks()
        faults += section.uncommented
    page = ("\n\n".join(blocks) + "\n").encode()
    if not check:
        PAGE.write_bytes(page)
    elif not PAGE.exists() or PAGE.read_bytes() != page:
        faults.append("docs/api-reference.md is out of date; run ./run format")
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
