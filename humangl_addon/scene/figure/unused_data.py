"""Cleans up datablocks that one of our operations has left with no users."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import bpy
from bpy.types import ID

Block = TypeVar("Block", bound=ID)


def remove_unused(blocks: Iterable[Block], is_ours: Callable[[Block], bool]) -> None:
    """Removes the unused blocks that are ours. The user's get a fake user, so that Blender still saves them."""
    ours = []
    for block in blocks:
        if block.users or block.library:
            continue
        if is_ours(block):
            ours.append(block)
        else:
            block.use_fake_user = True
    if ours:
        bpy.data.batch_remove(ours)
