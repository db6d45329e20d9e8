"""Lays out and draws the game view's menus and notices, in the HUD's style."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.text import Font, render_text, width_of
from footfall.game.tools.viewer.drawing.widgets import (
    ACCENT,
    Button,
    button_at,
    draw_buttons,
    draw_panel,
    hud_scale,
)
from footfall.systems.spatial.cell_grid import Box

# Pixels, at a scale of 1
_TITLE_SIZE, _TEXT_SIZE, _PADDING, _GAP = 30, 17, 24, 9
_BUTTON_WIDTH, _BUTTON_HEIGHT, _WIDEST_KEYS = 170, 40, 460
_LEAST_TEXT_SIZE = 8  # pixels, at any scale
_END_BUTTONS_AT = 0.2  # of the way up the picture, which is clear of a banner
_VEIL = palette.faded(palette.BACKDROP, 0.55)


class MenuItem(NamedTuple):
    label: str
    action: Callable[[], object] | None  # None while it cannot be chosen


class Menu(NamedTuple):
    """With `keys` it is a panel that lists those beside its items; without, a row of buttons."""

    title: str
    items: Sequence[MenuItem]
    keys: Sequence[tuple[str, str]] | None = None


class _MenuLayout(NamedTuple):
    panel: Box | None
    texts: list[tuple[Array, complex]]  # pixels, and their bottom left corner
    buttons: list[Button]  # each one's choice is its index


def draw_menu(painter: Painter, menu: Menu, focus: int) -> None:
    """Draw a menu. In a panel, the item at `focus` stands out."""
    panel, texts, buttons = _layout_of(painter.camera, menu)
    if menu.keys is not None:
        painter.panel((0, 0, painter.camera.width, painter.camera.height), _VEIL)
        buttons[focus] = buttons[focus]._replace(colour=ACCENT)
    if panel:
        draw_panel(painter, panel)
    painter.paste(texts)
    draw_buttons(painter, buttons)


def item_at(camera: Camera, menu: Menu, x: float, y: float) -> int | None:
    """The index of the item on a pixel, if it can be chosen."""
    button = button_at(_layout_of(camera, menu).buttons, x, y)
    return button.choice if button and button.is_enabled else None


def draw_notice(painter: Painter, text: str, floor: float) -> None:
    """Draw a few words at the right, high enough to be clear of a HUD's corner."""
    width, scale = painter.camera.width, hud_scale(painter.camera.width, painter.camera.height)
    font, gap = Font(round(_TEXT_SIZE * scale)), round(_GAP * scale)
    words = render_text([text], palette.TEXT, width - 6 * gap, font)
    left, bottom = (
        width - 3 * gap - words.shape[1],
        round(floor + _END_BUTTONS_AT * painter.camera.height) + 6 * gap,
    )
    draw_panel(painter, (left - 2 * gap, bottom - gap, width - gap, bottom + len(words) + gap))
    painter.paste([(words, complex(left, bottom))])


def _layout_of(camera: Camera, menu: Menu) -> _MenuLayout:
    scale = hud_scale(camera.width, camera.height)
    return (_as_row if menu.keys is None else _as_panel)(camera, menu, scale)


def _as_panel(camera: Camera, menu: Menu, scale: float) -> _MenuLayout:
    pad, gap = round(_PADDING * scale), round(_GAP * scale)
    title = render_text([menu.title], ACCENT, camera.width, Font(round(_TITLE_SIZE * scale), True))
    across = min(round(_BUTTON_WIDTH * scale), camera.width // 4)
    room = camera.width - across - 4 * pad, camera.height - len(title) - 3 * pad - gap
    step = min(round(_BUTTON_HEIGHT * scale) + gap, room[1] // len(menu.items))
    keys = _key_list(tuple(menu.keys or ()), *room, scale)
    width = across + keys.shape[1] + 3 * pad
    height = len(title) + max(len(keys), step * len(menu.items) - gap) + 2 * pad + gap
    left, top = (camera.width - width) // 2, (camera.height + height) // 2
    below = top - pad - len(title) - gap
    tops = [below - step * index for index in range(len(menu.items))]
    boxes: list[Box] = [(left + pad, it - step + gap, left + pad + across, it) for it in tops]
    texts = [
        (title, complex(left + pad, below + gap)),
        (keys, complex(left + across + 2 * pad, below - len(keys))),
    ]
    panel = left, top - height, left + width, top
    return _MenuLayout(panel, texts, _buttons(menu, boxes, round(_TEXT_SIZE * scale)))


def _as_row(camera: Camera, menu: Menu, scale: float) -> _MenuLayout:
    pad, gap, up = (round(it * scale) for it in (_PADDING, _GAP, _BUTTON_HEIGHT))
    font, bottom = Font(round(_TEXT_SIZE * scale), True), round(_END_BUTTONS_AT * camera.height)
    widths = np.array([width_of(item.label, font) + 2 * pad + gap for item in menu.items])
    squeeze = min(camera.width / max(widths.sum(), 1), 1)
    edges = np.round(
        (camera.width + gap + squeeze * (2 * np.r_[0, widths.cumsum()] - widths.sum())) / 2
    )
    boxes: list[Box] = [(a, bottom, b - gap, bottom + up) for a, b in pairwise(edges.tolist())]
    buttons = _buttons(menu, boxes, round(font.size * squeeze))
    if not menu.title:
        return _MenuLayout(None, [], buttons)
    large = Font(round(_TITLE_SIZE * scale), True)
    title = render_text([menu.title], palette.TEXT, camera.width - 2 * pad, large, 0.5)
    left, foot = (camera.width - title.shape[1]) // 2, (camera.height - len(title)) // 2
    panel = left - pad, foot - 2 * gap, left + title.shape[1] + pad, foot + len(title) + 2 * gap
    return _MenuLayout(panel, [(title, complex(left, foot))], buttons)


def _buttons(menu: Menu, boxes: Sequence[Box], text_size: int) -> list[Button]:
    font = Font(text_size, is_bold=True)
    return [
        Button(box, [item.label], font, index, is_enabled=item.action is not None)
        for index, (item, box) in enumerate(zip(menu.items, boxes, strict=True))
    ]


@lru_cache(maxsize=4)
def _key_list(keys: tuple[tuple[str, str], ...], width: int, height: int, scale: float) -> Array:
    """The list's pixels, in text as large as fits the room."""
    width, size = min(width, round(_WIDEST_KEYS * scale)), round(_TEXT_SIZE * scale)
    while len(pixels := render_text(keys, palette.TEXT, width, Font(size))) > height:
        if (size := size - 1) < _LEAST_TEXT_SIZE:
            break
    return pixels[-height:]
