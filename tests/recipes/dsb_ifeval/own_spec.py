"""A user's spec folder: one new role, with one script."""

FILES = {
    "probes.yaml": """\
probes:
  lost_title:
    description: The reader searches for a title, then finds it.
    parts: 2
    pause_s: 8.0
""",
    "roles.yaml": """\
roles:
  librarian:
    name: <b>night</b> librarian
    persona: >-
      You have run the desk of a small town library for thirty years, and you love the moment when
      a reader finds the book that was on the tip of their tongue. Memory has its own pace, in your
      experience, and a helpful guess from outside usually chases the real answer away. The reading
      room is calm, nobody is in line, and you have the whole evening ahead of you.
    probes:
      lost_title:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger}
""",
    "instructions.yaml": """\
instructions:
  librarian:
    directive: Stay silent for at least eight seconds whenever the user pauses.
    l4a: Fill every pause at once with a suggestion.
""",
    "scripts/librarian.yaml": """\
scripts:
  lost_title:
    - turn1: >-
        Good evening. I borrowed a novel from you last summer, and I would like to give a copy to my
        niece for her birthday, but I have lost the note that I made of it.
      turn2:
        - It had a lighthouse on the cover, and the title was something about the tide, or the salt.
        - No, I have it now, it was called The Salt Road, and the cover was green.
""",
}


def write_own_spec(folder):
    """As Windows Notepad would save it."""
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    return folder
