"""Builds on a disk that really fills up: a tmpfs, mounted where only that build sees it."""

import shutil
import subprocess
import sys

_UNSHARE = ["unshare", "--map-root-user", "--mount"]
_SCRIPT = """
before=$1 disk=$2 free=$3; shift 3
mount -t tmpfs tmpfs "$disk" && cp -a "$before/." "$disk" || exit 99
mount -o remount,size=$(($(df -B1 --output=used "$disk" | tail -n 1) + free)) "$disk" || exit 99
"$@"; status=$?
cp -a "$disk" "$disk.after"
exit $status
"""


def can_mount():
    mount = [*_UNSHARE, "mount", "-t", "tmpfs", "tmpfs", "/mnt"]
    return shutil.which("unshare") and not subprocess.run(mount, capture_output=True).returncode


def build_on_small_disk(before, disk, free_bytes, arguments):
    """Build in a copy of the output folder `before`. What is left appears as `<disk>.after`."""
    disk.mkdir()
    build = [sys.executable, "-m", "earmark", "build", "--preset=smoke", f"--out={disk}"]
    command = [*_UNSHARE, "sh", "-c", _SCRIPT, "sh", before, disk, str(free_bytes), *build]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)
