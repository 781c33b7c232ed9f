"""Uploaded files, kept outside the graph directory until they are built, cancelled or expired."""

import re
import secrets
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ontology.errors import SafetyKgError

EXPIRY_SECONDS = 3600
MAX_UPLOAD_COUNT = 8


@dataclass(frozen=True)
class Upload:
    """`path` has the name of the user's file, in a directory of its own."""

    id: str
    path: Path

    def hide_directory(self, message: str) -> str:
        """Replace the temporary path in `message` with the file's name."""
        return message.replace(str(self.path.resolve()), self.path.name).replace(str(self.path), self.path.name)


class UploadStore:
    """The uploads that wait for their columns to be confirmed."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[Upload, threading.Timer]] = {}

    def add_upload(self, filename: str, file: BinaryIO) -> Upload:
        name = re.sub(r"[\x00-\x1f]", "_", re.split(r"[/\\:]", filename)[-1])
        if not name.strip(". "):
            raise SafetyKgError("No file was chosen. Choose a spreadsheet or a document.")
        if len(self._entries) >= MAX_UPLOAD_COUNT:
            self.delete_upload(next(iter(self._entries)))
        upload = Upload(secrets.token_hex(8), Path(tempfile.mkdtemp(prefix="kg-upload-")) / name)
        timer = threading.Timer(EXPIRY_SECONDS, self.delete_upload, [upload.id])
        timer.daemon = True
        self._entries[upload.id] = upload, timer
        timer.start()
        try:
            with upload.path.open("xb") as target:
                shutil.copyfileobj(file, target)
        except OSError as error:
            self.delete_upload(upload.id)
            raise SafetyKgError(f"Cannot save the upload {name!r}: {error.strerror}.") from error
        return upload

    def get_upload(self, upload_id: str) -> Upload:
        if not (entry := self._entries.get(upload_id)):
            raise SafetyKgError("This upload was built, cancelled or deleted after an hour. Upload the file again.")
        return entry[0]

    def delete_upload(self, upload_id: str) -> None:
        if entry := self._entries.pop(upload_id, None):
            upload, timer = entry
            timer.cancel()
            shutil.rmtree(upload.path.parent, ignore_errors=True)

    def clear(self) -> None:
        for upload_id in list(self._entries):
            self.delete_upload(upload_id)
