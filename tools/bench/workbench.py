"""The folder that holds the peers and the decoded frames, and the running of other programs."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from judge import read_y4m

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BLOCK = 16
FIRST_FRAME, FRAMES = 8, 9


class BenchError(Exception):
    """Its text is one line for the user."""


def run(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        silent = f"{Path(words[0]).name} ended with status {done.returncode}"
        raise BenchError((done.stderr.strip() or silent).splitlines()[-1])
    return done.stdout


def pin_to_one_core() -> None:
    """Child processes inherit this, so no peer can borrow a second core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class Excerpt:
    """The frames that every entrant gets."""

    def __init__(self, name: str, video: Path) -> None:
        self.name, self.video = name, video
        self.frames, _ = read_y4m(video)
        self.height, self.width = self.frames[0].shape
        self.grid = (len(self.frames) - 1, -(-self.height // BLOCK), -(-self.width // BLOCK))
        # Some peers drop a partial block, so theirs are filled by repeating the edge.
        fill = (0, 0), (0, -self.height % BLOCK), (0, -self.width % BLOCK)
        self.filled = np.pad(np.stack(self.frames), fill, "edge")


@dataclass(frozen=True)
class Workbench:
    me_cli: Path = ROOT / "build" / "bin" / "me-cli"
    folder: Path = ROOT / "build" / "bench"
    may_install: bool = True

    def install(self, part: str) -> None:
        if self.may_install:
            run(HERE / "install.sh", part, self.folder)

    def decode(self, clip: Path, start: int = FIRST_FRAME, frames: int = FRAMES) -> Path:
        """Some frames of the clip as 8-bit Y4M, which is kept for the next time."""
        if not clip.is_file():
            raise BenchError(f"{clip} is not a file")
        identity = f"{clip.resolve()} {clip.stat().st_mtime_ns} {start} {frames}"
        video = self.folder / "excerpts" / f"{hashlib.sha1(os.fsencode(identity)).hexdigest()}.y4m"
        if video.exists():
            return video
        video.parent.mkdir(parents=True, exist_ok=True)
        partial = video.with_suffix(".partial").resolve()
        trim = f"trim=start_frame={start},setpts=N/TB"
        options = f"-fps_mode passthrough -frames:v {frames} -vf {trim} -pix_fmt yuv420p"
        source = "-noautorotate", "-i", f"file:{clip}"
        run("ffmpeg", "-y", "-v", "error", *source, *options.split(), "-f", "yuv4mpegpipe", partial)
        if partial.stat().st_size == 0 or len(read_y4m(partial)[0]) < 2:
            partial.unlink()
            raise BenchError(f"{clip} has no pair of frames from frame {start} on; lower --start")
        return partial.rename(video)
