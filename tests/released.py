"""Smoke releases built by the last released version, whose source comes from the git history."""

import io
import json
import subprocess
import tarfile

import pytest

from earmark_builders.speech import studio
from tests.support import ROOT, run

RELEASED, VERSION = "411ec04", "0.2.1"
# Speech is most of a build's time, so the old code may use the sentences that today's code cached.
BORROW = """
from builders.speech import studio
from builders.speech.normalise import spoken_text

def borrow(speech_code, speak=studio.Studio._sentence):
    def sentence(self, tokens, speaker, seed, rate_hz):
        source = [self._voice.identity(speaker), seed, spoken_text(tokens)]
        key = self._key(tokens, rate_hz, source, aligns=not self._options.uses_voice_times)
        return self._cache.get(key, lambda: speak(self, tokens, speaker, seed, rate_hz))

    studio._code_digest = lambda: speech_code
    studio.Studio._sentence = sentence
"""
_BUILD = f"""{BORROW}
import json, sys
from tests.building import build_in_process

recipe, settings, speech_code = sys.argv[1:]
if speech_code:
    borrow(speech_code)
build_in_process(recipe, json.loads(settings))
"""


def build_released(recipe, out, speech_cache=None):
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy of the source lacks the commit {RELEASED}; clone it in full")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(out / "source", filter="data")
    (out / "source/tests/__init__.py").touch()  # or any installed `tests` would hide it
    (record := out / f"source/earmark-{VERSION}.dist-info").mkdir(exist_ok=True)
    (record / "METADATA").write_text(f"Name: earmark\nVersion: {VERSION}\n")
    settings = {"preset": "smoke", "recipes": [recipe], "out": str(out)}
    settings["speech.cache_dir"] = str(speech_cache or out / "speech-cache")
    arguments = (recipe, json.dumps(settings), studio._code_digest() if speech_cache else "")
    done = run("python", "-c", _BUILD, *arguments, cwd=out / "source")
    assert done.returncode == 0, done.stderr
    return out / "releases" / recipe
