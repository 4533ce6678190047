"""Sessions, their history, and the server's tokens and backups."""

import hashlib
import itertools
import os
from collections.abc import Sequence

from trackd._enums import Role
from trackd._errors import Error
from trackd._model import Settings
from trackd._results import Caller, Checkpoint, Commit, Diff, Reverted, Session, SessionInfo, Token
from trackd._service.caller import ClientBase
from trackd._service.convert import decode
from trackd._service.local_files import replacing
from trackd._service.tracks import decode_change


class SessionCalls(ClientBase):
    def create_session(self, *, exist_ok: bool = False) -> Session:
        """Creates this client's session, with an empty track."""
        try:
            return decode(Session, self._ask("CreateSession").session)
        except Error as error:
            if not (exist_ok and error.reason == "SESSION_EXISTS"):
                raise
        return self.info()

    def info(self) -> SessionInfo:
        """The session's revision, settings and size."""
        answer = self._ask("GetSession")
        sizes = {name: getattr(answer, name) for name in ("path_count", "interface_count", "mesh_count", "length_m")}
        return decode(SessionInfo, answer.session, settings=decode(Settings, answer.settings), **sizes)

    def sessions(self) -> list[Session]:
        """All of the server's that this client may use."""
        return [decode(Session, one) for one in self._pages("ListSessions", "sessions")]

    def copy_session(self, new_name: str) -> Session:
        return decode(Session, self._ask("CopySession", new_session=new_name).session)

    def delete_session(self) -> None:
        """Deletes this client's session and all that it holds, for good."""
        self._ask("DeleteSession")

    def caller(self) -> Caller:
        return decode(Caller, self._ask("GetCaller"))


class HistoryCalls(ClientBase):
    """Wherever these take a version, it is a revision's number or a checkpoint's name."""

    def undo(self, *, expected_revision: int | None = None) -> Reverted:
        """Takes back this author's latest step, as a new revision."""
        return decode(Reverted, self._ask("Undo", write={"expected_revision": expected_revision}))

    def redo(self, *, expected_revision: int | None = None) -> Reverted:
        return decode(Reverted, self._ask("Redo", write={"expected_revision": expected_revision}))

    def restore(self, to: int | str, *, expected_revision: int | None = None) -> Reverted:
        """Makes the session as it was, in a new revision that can be undone."""
        answer = self._ask("Restore", to=to, write={"expected_revision": expected_revision})
        return decode(Reverted, answer, skipped=(), skipped_count=0)

    def commits(self, *, author: str = "", limit: int | None = None) -> list[Commit]:
        """The kept commits, newest first."""
        listed = self._pages("ListCommits", "commits", author=author)
        return [decode(Commit, one) for one in itertools.islice(listed, limit)]

    def diff(self, since: int | str, to: int | str | None = None) -> Diff:
        answer = self._ask("Diff", to=to, **{"from": since})
        return decode(Diff, answer, change=decode_change(answer.change), inverse=decode_change(answer.inverse))

    def create_checkpoint(self, name: str, at: int | str | None = None) -> Checkpoint:
        """Names a revision, the latest by default, and keeps it until the checkpoint is deleted."""
        return decode(Checkpoint, self._ask("CreateCheckpoint", name=name, at=at).checkpoint)

    def checkpoints(self) -> list[Checkpoint]:
        return [decode(Checkpoint, one) for one in self._pages("ListCheckpoints", "checkpoints")]

    def delete_checkpoint(self, name: str) -> None:
        self._ask("DeleteCheckpoint", name=name)

    def trim_history(self, keep_commits: int) -> None:
        """Drops all older commits, for good."""
        self._ask("TrimHistory", keep_commits=keep_commits)


class AdminCalls(ClientBase):
    def create_token(self, name: str, role: Role, sessions: Sequence[str] = ()) -> tuple[Token, str]:
        """Gives the token and its secret. From its first token on, a server needs one in each call."""
        answer = self._ask("CreateToken", token={"name": name, "role": role, "sessions": sessions})
        return decode(Token, answer.token), answer.secret

    def tokens(self) -> list[Token]:
        return [decode(Token, one) for one in self._pages("ListTokens", "tokens")]

    def revoke_token(self, id: str) -> None:
        self._ask("RevokeToken", id=id)

    def confirm_token(self, id: str) -> None:
        """Lets a token work again after the store has been restored."""
        self._ask("ConfirmToken", id=id)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Writes a copy of the whole store, for `trackd --restore`. A failure leaves `path` as it was."""
        digest, stated = hashlib.sha256(), ""
        with replacing(path, private=True) as file, self._start("Backup") as parts:
            for part in parts:
                file.write(part.data)
                digest.update(part.data)
                stated = part.sha256
            if digest.hexdigest() != stated:
                raise Error("DATA_LOSS", "CHECKSUM_MISMATCH", "the backup was damaged on its way; take it again")
