"""Whisper on DiSH-Bench's transcription tasks. It needs `pip install torch transformers`."""

import json
import re

from transformers import WhisperForConditionalGeneration, WhisperProcessor

MODEL = "openai/whisper-tiny"
processor = WhisperProcessor.from_pretrained(MODEL)
model = WhisperForConditionalGeneration.from_pretrained(MODEL)
transcripts = {}  # many questions share a recording


def transcribe(audio):
    """Hear the omnidirectional channel W alone, and so no direction."""
    if audio.digest not in transcripts:
        heard = processor(audio.samples[:, 0], sampling_rate=audio.rate_hz, return_tensors="pt")
        tokens = model.generate(**heard, language="en", max_new_tokens=64)
        transcripts[audio.digest] = processor.decode(tokens[0], skip_special_tokens=True)
    return transcripts[audio.digest]


def answer(question):
    """Give all that the first robot heard; with a wake phrase, the sentence that begins with it."""
    text = transcribe(question.audio[0]).strip()
    if phrase := question.query.get("wake_phrase"):
        found = re.search(r"\W+".join(re.findall(r"\w+", phrase)) + r"[^.?!]*", text, re.I)
        text = found[0] if found else ""
    return json.dumps(text)
