"""Names the files of an export, and writes either all of them or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from uuid import uuid4

from ...core.errors import HumanGLError
from ...core.picture.camera import Size

MAX_PIXELS = 100 * 10**6
MAX_FRAMES = 100_000


def numbered(path: Path, frames: range | None) -> list[Path]:
    if frames is None:
        return [path]
    if len(frames) > MAX_FRAMES:
        raise HumanGLError(f"That is {len(frames):,} frames, and the most is {MAX_FRAMES:,}: choose a shorter range")
    return [path.with_stem(f"{path.stem}_{frame:04}") for frame in frames]


def require_size(size: Size) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise HumanGLError(
            f"{size[0]:,} × {size[1]:,} is more than {MAX_PIXELS // 10**6} million pixels: lower the resolution"
        )


@contextmanager
def writing(paths: Sequence[Path], overwrite: bool) -> Iterator[Callable[[Path, bytes], object]]:
    """Yields a function that writes one of `paths`, which share a folder. They get their places only at the end."""
    folder = paths[0].parent
    # `TemporaryDirectory` would retry almost forever in a folder where Windows denies access (CPython issue 66305).
    staging = folder / f".humangl-{uuid4().hex}"
    try:
        if not folder.is_dir():
            raise HumanGLError(f'There is no folder "{folder}": create it, or choose another')
        if folders := [each for each in paths if each.is_dir()]:
            raise HumanGLError(f'"{folders[0].name}" is a folder: choose another name')
        if not overwrite and (existing := [each for each in paths if each.exists()]):
            raise HumanGLError(f'"{existing[0].name}" is there already: choose another name, or turn on Overwrite')
        staging.mkdir()
        yield lambda path, content: (staging / path.name).write_bytes(content)
        for each in paths:
            (staging / each.name).replace(each)
    except OSError as error:
        raise HumanGLError(f'Cannot write "{paths[0]}": {error.strerror}') from None
    finally:
        rmtree(staging, ignore_errors=True)
