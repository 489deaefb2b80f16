"""What a file's own bytes say of it, where libsndfile does not tell.

libsndfile shortens a WAV, AIFF or Ogg file that was cut off to what is there, without an error,
and gives one message for everything that it cannot open.
"""

import struct
from typing import BinaryIO

import soundfile

HEAD_BYTES = 512
UNKNOWN_FRAMES = 2**63 - 1
"""The length that libsndfile gives a file whose header states none."""
AGAIN = "download or export it again"
# Audio that libsndfile cannot decode: the offset and bytes of its signature, and its name.
_OTHER_CODECS = (
    (4, b"ftyp", "MP4 (m4a, usually AAC)"),
    (0, b"\xff\xf1", "AAC"),
    (0, b"\xff\xf9", "AAC"),
    (0, b"ADIF", "AAC"),
    (0, b"\x1a\x45\xdf\xa3", "WebM or Matroska"),
    (0, b"\x30\x26\xb2\x75", "WMA"),
    (0, b"#!AMR", "AMR"),
    (0, b"wvpk", "WavPack"),
    (0, b"MAC ", "Monkey's Audio"),
    (0, b"\x0b\x77", "AC-3"),
    (0, b"ajkg", "Shorten"),
    (28, b"Speex   ", "Speex"),
    (28, b"\x7fFLAC", "FLAC in Ogg"),
)
# What writers to a pipe put in place of a size: ffmpeg, arecord, SoX for WAV and for AIFF.
_UNKNOWN_SIZES = (0xFFFFFFFF, 0x7FFFFFFF, 0x80000000, 0x7FFFF000, 0x7F000008)
_ROUNDING_BYTES = 64  # SoX rounds its placeholder down to whole frames
_MAX_CHUNKS = 1000
_MAX_OGG_PAGE_BYTES = 65_307
_W64_DATA = b"data\xf3\xac\xd3\x11"


class Stream(soundfile.SoundFile):  # type: ignore[misc]
    """A file that is read from front to back, by a stated number of frames at a time."""

    def seekable(self) -> bool:
        # Else soundfile seeks after each read, which is slow, puts clicks into MP3, and fails
        # at the end of a FLAC file of unknown length.
        return False


def skip_tag(file: BinaryIO) -> bytes:
    """Return the first bytes of a file, after its ID3 tag if it has one."""
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if head.startswith(b"ID3") and len(head) >= 10:
        file.seek(10 + sum((byte & 0x7F) << 7 * (3 - i) for i, byte in enumerate(head[6:10])))
        return file.read(HEAD_BYTES)
    return head


def other_codec(head: bytes) -> str | None:
    """Name the codec of a file that is audio, but not of a kind that libsndfile decodes.

    >>> other_codec(b"\\0\\0\\0\\x20ftypM4A ")
    'MP4 (m4a, usually AAC)'
    """
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        return "SPHERE with Shorten"
    if head.startswith(b"RIFF") and head[8:16] == b"WAVEfmt " and len(head) >= 44:
        tag = int.from_bytes(head[20:22], "little")
        if tag not in (0, 1, 2, 3, 6, 7, 0x11, 0x31, 0x55, 0xFFFE):
            return f"WAV with codec 0x{tag:04X}"
    return next((name for at, mark, name in _OTHER_CODECS if head.startswith(mark, at)), None)


def not_audio(head: bytes) -> str | None:
    """Say what a file is instead of audio, if its first bytes show it.

    >>> not_audio(b"<html>404</html>")
    'is text, not audio; download or export it again'
    """
    if head.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not audio; run `git lfs pull`"
    if head and all(byte >= 32 or byte in b"\t\r\n" for byte in head) and b"\xff" not in head:
        return "is text, not audio; download or export it again"
    return None


def is_mp3(head: bytes) -> bool:
    """Whether these bytes start an MPEG audio frame."""
    return len(head) > 1 and head[0] == 0xFF and head[1] >= 0xE0


def mp3_states_length(head: bytes) -> bool:
    """Without a Xing or Info frame, an MP3's length is only the decoder's guess."""
    return is_mp3(head) and (b"Xing" in head[:48] or b"Info" in head[:48])


def data_chunk(file: BinaryIO, head: bytes, size: int) -> tuple[int, int] | None:
    """Return where the samples start, and how many bytes of them the header states.

    For WAV, RF64, Wave64, AIFF, AU and SPHERE; None for other files and for broken headers.
    """
    kind = head[:4]
    if kind == b".snd" and len(head) >= 12:
        return int.from_bytes(head[4:8]), int.from_bytes(head[8:12])
    if kind == b"NIST":
        return _sphere_data(file)
    if kind == b"riff":
        at, layout, wanted, align = 40, struct.Struct("<8s8xQ"), _W64_DATA, 8
    elif kind in (b"RIFF", b"RF64"):
        at, layout, wanted, align = 12, struct.Struct("<4sI"), b"data", 2
    elif kind in (b"RIFX", b"FORM"):
        at, layout, align = 12, struct.Struct(">4sI"), 2
        wanted = b"SSND" if kind == b"FORM" else b"data"
    else:
        return None
    for _ in range(_MAX_CHUNKS):
        if at + layout.size > size:
            break
        file.seek(at)
        name, stated = layout.unpack(file.read(layout.size))
        at += layout.size
        if kind == b"riff":
            stated = max(stated - layout.size, 0)
        if name == wanted:
            return at, int.from_bytes(head[28:36], "little") if kind == b"RF64" else stated
        at += stated + -stated % align
    return None


def _sphere_data(file: BinaryIO) -> tuple[int, int] | None:
    file.seek(0)
    lines = [line.split() for line in file.read(1024).splitlines()]
    numbers = {words[0]: int(words[-1]) for words in lines if words and words[-1].isdigit()}
    try:
        frame_bytes = numbers[b"channel_count"] * numbers[b"sample_n_bytes"]
        return int(lines[1][0]), numbers[b"sample_count"] * frame_bytes
    except (KeyError, IndexError, ValueError):
        return None


def is_placeholder(stated: int) -> bool:
    """Whether a size is what a program writes when it cannot go back to fill in the real one."""
    return any(0 <= size - stated < _ROUNDING_BYTES for size in _UNKNOWN_SIZES[2:]) or (
        stated in _UNKNOWN_SIZES
    )


def ogg_is_cut(file: BinaryIO, size: int) -> bool:
    """Whether an Ogg file lacks a whole page that is marked as the last of its stream."""
    file.seek(max(size - 2 * _MAX_OGG_PAGE_BYTES, 0))
    tail = file.read()
    at = len(tail)
    while (at := tail.rfind(b"OggS\0", 0, at)) >= 0:
        if at + 27 <= len(tail):
            body = at + 27 + tail[at + 26]
            if body + sum(tail[at + 27 : body]) <= len(tail):
                return not tail[at + 5] & 0x04
    return True


def cut_off(file: BinaryIO, head: bytes, size: int) -> str | None:
    """Say how a file falls short of its header, for the formats where libsndfile does not."""
    if head.startswith(b"OggS") and ogg_is_cut(file, size):
        return f"ends before the last page of its Ogg stream; it was cut off: {AGAIN}"
    if chunk := data_chunk(file, head, size):
        stated, held = chunk[1], max(size - chunk[0], 0)
        # Some writers count the byte that pads an odd chunk, and leave it out.
        if stated > held + held % 2 and not is_placeholder(stated):
            return (
                f"holds {held:,} bytes of samples where its header states {stated:,}; "
                f"it was cut off, or the header is wrong: {AGAIN}"
            )
    return None
