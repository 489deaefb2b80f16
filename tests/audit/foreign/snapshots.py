"""Small snapshots after the source descriptions. No field that they leave unnamed has our name."""

import json

import numpy as np

from tests.audit.foreign.writing import sha256, write, write_rows, write_sound, write_their_manifest

THEIR_CODE = "open(__file__ + '.ran', 'w')\n"
KW = "extensions/kw_asr_v1/"


def _their_descriptors(samples, rate_hz):
    """Other conventions than ours: a curve from the file's start, and half-open windows."""
    energy, peak = samples**2, int(np.abs(samples).argmax())
    curve_db = 10 * np.log10(energy[::-1].cumsum()[::-1] / energy.sum())

    def time_s(top_db, bottom_db):
        at = np.flatnonzero((curve_db <= top_db) & (curve_db >= bottom_db))
        return -60 / np.polyfit(at / rate_hz, curve_db[at], 1)[0]

    half, late = int(0.0025 * rate_hz), peak + int(0.05 * rate_hz)
    direct = energy[peak - half : peak + half].sum()
    return {
        "t60_measured": time_s(-5, -35),
        "drr_db": 10 * np.log10(direct / (energy.sum() - direct)),
        "c50_db": 10 * np.log10(energy[peak:late].sum() / energy[late:].sum()),
        "edt_s": time_s(0, -10),
    }


def rir_bench_hard(root):
    random, rows = np.random.default_rng(0), []
    for number in range(6):
        kind, t60_s = ("long_t60", 1.2) if number < 3 else ("far_field", 0.4)
        name, times = f"{kind}_{number:04}", np.arange(int(8000 * t60_s * 1.3)) / 8000
        samples = random.normal(0, 0.02 * (1 + number), len(times)) * 10 ** (-3 * times / t60_s)
        samples[:60], samples[60] = 0, 0.9
        write_sound(root / f"rirs/{name}.wav", samples, 8000)
        part = "test_hard" if number % 2 else "dev"
        rows.append({"id": name, "family": kind, "subset": part, "valid": True})
        rows[-1] |= _their_descriptors(samples, 8000)
    rows[-1] |= {"valid": False, "t60_measured": float("nan")}
    write_rows(root / "metadata.parquet", rows)
    write_sound(root / "rirs/listen_to_me.wav", _hiss("example"), 8000)
    write(root / "eval/evaluate.py", THEIR_CODE)
    write(root / "eval/baseline_results.csv", "group,mae\nall,0.001\n")


def _hiss(name, shape=400):
    return np.random.default_rng(list(name.encode())).uniform(-0.2, 0.2, shape)


def _dish_questions(root, part, tasks, index):
    inputs, prompts, gold, pairs = [], [], [], []
    for scene in ("s1", "s2", "s3"):
        for task in tasks:
            group = f"{scene}:{task}"
            pairs.append({"members": []})
            for view in ("R01", "R02", "R01+R02"):
                name, takes = f"{group}:{view}", [f"{scene}-{robot}" for robot in view.split("+")]
                ids = {"sample_id": name, "task_id": task}
                bindings = [{"recording_id": t, "time_window_samples": [0, 800]} for t in takes]
                place = {"scene_id": scene, "view_id": view, "query_group_id": group}
                schema = {"answer": "string"}
                inputs.append(ids | place | {"bindings": bindings, "output_schema": schema})
                prompts.append({"sample_id": name, "rendered": {"user": f"Answer {name}."}})
                gold.append({"sample_id": name, "solution": {"words": "rest across the fire"}})
                pairs[-1]["members"].append(name)
                paths = [f"public/audio/test/{take}.wav" for take in takes]
                index.append(ids | {"prompt": f"Answer {name}.", "query_json": "{}"})
                index[-1]["audio_paths"] = paths
    for table, rows in {"inputs": inputs, "prompts": prompts, "pairs": pairs}.items():
        write_rows(root / f"{part}public/test/{table}.jsonl", rows)
    write_rows(root / f"{part}private/test/gold.jsonl", gold)
    write_rows(root / "data/test-00000.parquet", index)


def dish_base(root):
    random, scenes, views, recordings = np.random.default_rng(0), [], [], []
    for scene in ("s1", "s2", "s3"):
        scenes.append({"scene_id": scene, "agents": [{"name": "R01", "xyz": [1, 1, 1]}]})
        views += [{"view_id": view, "scene_id": scene} for view in ("R01", "R02", "R01+R02")]
        for take in (f"{scene}-R01", f"{scene}-R02"):
            file = root / f"public/audio/test/{take}.wav"
            write_sound(file, random.normal(0, 0.1, (800, 1)) * [1, 0.6, 0, 0.8], 16000, "FLOAT")
            asset = {"root": "A", "name": file.name, "checksum": sha256(file)}
            recordings.append({"recording_id": take, "scene_id": scene, "asset": asset})
    for table, rows in {"scenes": scenes, "views": views, "recordings": recordings}.items():
        write_rows(root / f"public/test/{table}.jsonl", rows)
    index = []
    _dish_questions(root, "", ["DOA_ASR", "C2_REGION_ASR"], index)
    write(root / "public/asset_roots.json", '{"A": "public/audio/test"}')
    write(root / "public/scenes/room.glb", "mesh")
    write(root / "provenance.json", '{"format_version": 7, "built_by": "A lab", "recipe": 2}')
    write(root / "summary.json", '{"counts": {"questions": "many"}}')
    write(root / "audit/package_validation.json", '{"passed": true}')
    write(root / "evaluation/score.py", THEIR_CODE)
    return index


def dish_bench(root):
    index = dish_base(root)
    write_their_manifest(root, "audit/base_static_v2/manifest.jsonl")
    _dish_questions(root, KW, ["KW_ASR"], index)


def dsb_ifeval(root):
    cases, scripts = [], []
    for role, action in (("nurse", "TAKETURN"), ("tutor", "LISTEN"), ("waiter", "READBACK")):
        place = f"audio/{role}-1"
        for turn in (1, 2):
            samples = np.random.default_rng([turn, len(cases)]).normal(0, 0.1, 12000)
            write_sound(root / place / f"turn{turn}.wav", samples, 24000)
        write(root / place / "meta.json", '{"timeline": []}')
        scripts.append({"key": f"{role}-1", "lines": ["Hello."]})
        for level in ("L0", "L1", "L2", "L3", "L4a", "L4b"):
            case = {"test_case_id": f"{role}/{level}", "level": level, "role_id": role}
            cases.append(
                case
                | {
                    "role_name": role,
                    "probe_id": "C1",
                    "expected_action": action,
                    "l4expected": {"L4a": "directive", "L4b": "persona"}.get(level),
                    "systeminstruction": "" if level == "L0" else f"You are a {role}.",
                    "verifier": {"name": "theirs", "limit": 2},
                    "audio": {"turn1_wav": f"{place}/turn1.wav", "seconds": [0.5, 0.5]},
                    "turns": [],
                    "triggerwindow": {"from": 0.1, "to": 0.4},
                    "groundtruthtimestamps": {},
                    "segments": [{"type": "silence", "t0": 0.1, "t1": 0.4}],
                    "readback_target": "two teas" if action == "READBACK" else None,
                }
            )
    definitions = [
        {"test_case_id": c["test_case_id"], "prompt": "...", "l4_expected": c["l4expected"]}
        for c in cases
    ]
    for table, rows in {"manifest": cases, "cases": definitions, "scripts": scripts}.items():
        write_rows(root / f"data/{table}.jsonl", rows)
    for name in ("roles", "probes", "instructions"):
        write(root / f"spec/{name}.yaml", "{}")


STATIC = "datasets/omini_360_benchmark_v0_1/"
SOUND = "datasets/omini_sound_search_v1/"
TRAJECTORIES = "datasets/source_trajectories/"
POLICY = "workspace/fourtask_v2/data/"
AUX = "workspace/fourtask_v3_audio_realign/data/"


def _omini_split(root, split, episode_map, labels):
    """Paths are those of the authors' machine."""
    media = {"panorama": f"/home/lab/{SOUND}media/{split}.png"}
    write(root / f"{SOUND}media/{split}.png", split)
    write_sound(root / f"{SOUND}media/{split}.wav", _hiss(split, (10_000, 2)), 1000)
    heard = media | {"audio_path": f"/home/lab/{SOUND}media/{split}.wav"}
    place = {"scene": f"scene-{split}", "clip_id": "0001"}
    asked = {"instruction": "Find it.", "initial_pose": [0, 0]}
    static, sound = f"hos-{split}", f"sound-{split}"
    write_rows(root / f"{STATIC}public/{split}.jsonl", [{"id": static, "task_type": "HOS"} | asked])
    write_rows(root / f"{SOUND}public/{split}.jsonl", [{"id": sound, "task": "order"} | asked])
    episode_map.append({"id": static, "task_id": split} | place)
    candidates = [
        {"center": [yaw, 0], "bbox": [x - 50, 200, x + 50, 300], "noun": "dog"}
        | {"dry_audio": heard["audio_path"]}
        for yaw, x in ((90, 1536), (-90, 512))
    ]
    identity = place | {"split": split}
    labels.append({"id": sound, "target_index": 0, "candidates": candidates} | identity | heard)
    if split == "test":
        return
    label = {"task_id": split, "split": split, "yaw": [80, 100], "pitch": [0, 9], "bbox": None}
    write_rows(root / f"{STATIC}private/static_labels/hos_{split}.jsonl", [label])
    actions = ["rotate(30, 0)"] * 3 + ["submit(90, 0)"]
    for family, own in {
        "static": media | {"source": "custom", "task": "HOS"},
        "sound": heard | {"task": "order"},
    }.items():
        steps = [
            {"id": f"e{at}", "episode_id": "e", "step": at + 1, "instruction": "Find it."}
            | {"pose": [30 * at, 0], "answer": f"<think>Hm.</think><answer>{action}</answer>"}
            for at, action in enumerate(actions)
        ]
        write_rows(
            root / f"{TRAJECTORIES}{family}/{split}.jsonl", [s | identity | own for s in steps]
        )
    episode = {"id": sound, "task": "order", "label": {"goal": 0}} | identity | asked | heard
    policy = {"episode_id": sound, "pose": [0, 0], "observations": [media], "history_actions": []}
    policy |= {"task": "order", "instruction": "Find it.", "answers": ["left"]} | identity
    write_rows(root / f"{POLICY}{split}_episodes.jsonl", [episode])
    write_rows(root / f"{POLICY}{split}.jsonl", [policy | {"id": n} for n in ("p1", "p2")])
    mixtures = []
    for number in range(100 if split == "train" else 16):
        file = root / f"{AUX}wav/{split}{number}.wav"
        write_sound(file, _hiss(file.name), 8000)
        mixtures.append({"wave": str(file), "digest": sha256(file), "target_index": number % 2})
    write_rows(root / f"{AUX}aux_{split}.jsonl", mixtures)


def record_policy(root):
    files = [{"name": f.name, "hash": sha256(f)} for f in sorted((root / POLICY).glob("*.jsonl"))]
    write(root / POLICY / "audit.json", json.dumps({"files": files, "splits_apart": True}))


def omini_360(root):
    episode_map, labels = [], []
    for split in ("train", "validation", "test"):
        _omini_split(root, split, episode_map, labels)
    write_rows(root / f"{STATIC}private/episode_map.jsonl", episode_map)
    write_rows(root / f"{SOUND}private/labels.jsonl", labels)
    write(root / "datasets/hstar_full_test_v1/test/view.JPG", "image")
    annotation = [{"yaw": [350, 10], "pitch": [-5, 5]}]
    write(root / "datasets/hstar_full_test_v1/test/annotation.json", json.dumps(annotation))
    record_policy(root)
    tables = {
        f"aux_{s}.jsonl": sha256(root / f"{AUX}aux_{s}.jsonl") for s in ("train", "validation")
    }
    write(root / AUX / "checks.json", json.dumps({"hashes": tables}))


WRITERS = {
    "rir-bench-hard": rir_bench_hard,
    "dish-base": dish_base,
    "dish-bench": dish_bench,
    "dsb-ifeval": dsb_ifeval,
    "omini-360": omini_360,
}
