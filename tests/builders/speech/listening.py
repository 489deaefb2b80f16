"""Measurements for the speech tests that share no code with the engines."""

import numpy as np
import soundfile


def librispeech(real_data):
    """Return (samples, text) for one short utterance by each speaker."""
    found = []
    for table in sorted(real_data.glob("librispeech/*/*/*/*.trans.txt")):
        texts = dict(line.split(" ", 1) for line in table.read_text().splitlines())
        for path in sorted(table.parent.glob("*.flac")):
            if 3 < soundfile.info(path).duration < 7:
                found.append((soundfile.read(path)[0], texts[path.stem]))
                break
    assert len(found) >= 4
    return found


def boundary_errors_s(ours, theirs):
    pairs = zip(ours, theirs, strict=True)
    return np.abs([(a.start_s - b.start_s, a.end_s - b.end_s) for a, b in pairs]).ravel()


def level_dbfs(take, start_s, end_s):
    part = take.pcm[round(start_s * take.rate_hz) : round(end_s * take.rate_hz)] / 32768
    return 10 * np.log10(np.mean(part**2) + 1e-12)
