"""The vocabulary: which tables there are, how they are read and written, and what can be wrong with them."""

from dolbom.tables.problems import InputError, InputNote, Problem, collecting_notes, note, pick, refuse
from dolbom.tables.reader import Frame, Reader, Source, read, read_together
from dolbom.tables.reasons import encoded, in_words, reason
from dolbom.tables.schema import spelling
from dolbom.tables.tallies import note_count, tally
from dolbom.tables.vocabulary import FINDINGS, TABLES
from dolbom.tables.writer import to_bytes, write, write_files

__all__ = [
    "FINDINGS",
    "TABLES",
    "Frame",
    "InputError",
    "InputNote",
    "Problem",
    "Reader",
    "Source",
    "collecting_notes",
    "encoded",
    "in_words",
    "note",
    "note_count",
    "pick",
    "read",
    "read_together",
    "reason",
    "refuse",
    "spelling",
    "tally",
    "to_bytes",
    "write",
    "write_files",
]
