"""Printing replies. Notes go to standard error."""

import sys

from .. import replies
from ..display import as_text, note_text
from ..errors import Note


def show(reply: replies.Reply) -> None:
    print(as_text(reply), flush=True)
    if not isinstance(reply, replies.Statistics):  # whose text has its notes in it
        for note in getattr(reply, "notes", ()):
            print(note_text(note), file=sys.stderr)


def show_code(code: str) -> None:
    """A CSV reply carries only the codes of its notes on reading."""
    note = Note(code=code, message="On reading the table; --json says more.")
    print(note_text(note), file=sys.stderr)
