"""The editor's window: it passes keys and the mouse to the tools and the document."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pyglet.window import key, mouse

from footfall.components.errors import FootfallError
from footfall.game.levels.level import artwork_of
from footfall.game.pathfinder import Path
from footfall.game.tools.editor import drawing, tools
from footfall.game.tools.editor.document import Document, Form
from footfall.game.tools.editor.drawing import LevelPreview
from footfall.game.tools.viewer.window import CTRL, STATUS_HEIGHT, Screen, toggler
from footfall.systems.navigation.graphs.model import GraphKind

_DRAG_START = 4  # pixels from the press
_ENTER_KEYS, _DELETE_KEYS = (key.ENTER, key.NUM_ENTER), (key.DELETE, key.BACKSPACE)
_MODIFIER_KEYS = *range(key.LSHIFT, key.ROPTION + 1), key.FUNCTION


class Editor(Screen):
    """The window of `footfall edit`."""

    free_above = drawing.TOOLBAR_HEIGHT + drawing.SUMMARY_HEIGHT

    def __init__(self, document: Document, radius: float = 0.3, cell: float | None = None) -> None:
        self.document = document
        self._new_preview = partial(LevelPreview, radius=radius, cell=cell)
        self.graph = GraphKind.WAYPOINTS if document.level.waypoints else GraphKind.AUTO
        # Before the window opens, since there may be kernels to compile.
        self._preview = self._new_preview(document.level, self.graph)
        super().__init__(self._title(), document.level.bounds)
        self.state = tools.EditorState(document, self.camera)
        self.tools = tools.make_tools(self.state)
        self.tool = self.tools[0]
        self.is_asking, self.shows_graph, self.shows_lines = False, True, True
        self.form: Form | None = None
        self.error = ""
        self.notice = "Imported. Saving makes a new file beside it." * document.is_imported
        if (art := artwork_of(document.level)) and art.problems:
            self.notice = f"{self.notice} {art.problems[0]}".lstrip()
        self._pressed: complex | None = None  # where the left button went down, until it drags
        self._drag: tools.Drag | None = None
        self._pans = False
        self._bind_keys()

    @property
    def preview(self) -> LevelPreview:
        """The chosen kind of graph, on the level as it is now."""
        if self._preview.level is not self.document.level or self._preview.kind != self.graph:
            self._preview = self._new_preview(self.document.level, self.graph)
        return self._preview

    @property
    def path(self) -> Path | None:
        return None if self.state.test_path is None else self.preview.path(self.state.test_path)

    def update(self, dt: float) -> None:
        """Keep the title's mark for unsaved changes up to date."""
        if self.window.context and self.window.caption != self._title():
            self.window.set_caption(self._title())

    def status(self) -> str:
        return self.notice or self.tool.hint

    def paint(self) -> None:
        painter, problem = self.painter, self.preview.problem
        self.preview.draw(painter, self.shows_graph, self.shows_lines)
        drawing.draw_tool(painter, self.tool, self._drag, self.pointer)
        if self.state.test_path:
            self.preview.draw_path(painter, self.state.test_path)
        names = [tool.name for tool in self.tools]
        drawing.draw_toolbar(painter, names, self.tools.index(self.tool), self._toolbar_summary())
        if self.form:
            drawing.draw_form(painter, self.form)
        if self.is_asking:
            drawing.draw_close_prompt(painter, self.document.path.name)
        if self.error or problem:
            drawing.draw_error(painter, self.error or f"No {self.graph} graph: {problem}")

    def on_close(self) -> bool:
        self._cancel_drag()
        self.is_asking, self.help_page, self.form = self.document.is_modified, 0, None
        if not self.is_asking:
            self.window.close()
        return True  # or pyglet would close the window regardless

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if symbol in _MODIFIER_KEYS:
            return True  # a modifier alone is not yet a command
        if self._drag is not None:
            self._cancel_drag()  # the key might remove the very part that is being dragged
            if symbol == key.ESCAPE:
                return True
        with self._showing_errors():
            if self.is_asking:
                self._answer_close_prompt(symbol)
            elif self.form:
                self._edit_form(self.form, symbol, modifiers)
            elif symbol == key.Z and modifiers & key.MOD_SHIFT and modifiers & CTRL:
                self._redo()
            else:
                super().on_key_press(symbol, modifiers)
        return True

    def on_text(self, text: str) -> None:
        if self.form:
            self.form.type(text)

    def on_text_motion(self, motion: int) -> None:
        """Pass Backspace to the form. Unlike a key's press, this repeats."""
        if self.form and motion == key.MOTION_BACKSPACE:
            self.form.backspace()

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_press(x, y, button, modifiers)
        self._cancel_drag()
        if self.is_asking or self.form:
            return
        if y >= self.camera.height - drawing.TOOLBAR_HEIGHT:
            index = int(x // drawing.button_width(self.camera.width, len(self.tools)))
            if button == mouse.LEFT and index < len(self.tools):
                self._choose_tool(index)
        elif y > STATUS_HEIGHT:
            self._pressed, self._pans = self.pointer, button != mouse.LEFT

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        start = self._pressed
        if start is not None and math.dist(self.camera.to_screen(start), (x, y)) > _DRAG_START:
            self._drag = None if self._pans else self.tool.grab(start)
            self._pressed, self._pans = None, self._drag is None
            self.notice = self.error = ""
        if self._pans:
            super().on_mouse_drag(x, y, dx, dy, buttons, modifiers)
            self._pressed = self._pressed if self.drag_distance <= _DRAG_START else None
        self.cursor = x, y

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.cursor = x, y
        drag, pressed = self._drag, self._pressed
        self._cancel_drag()
        if drag is not None:
            with self._showing_errors():
                drag(self.pointer).commit()
        elif pressed is not None:
            with self._showing_errors():
                self.clicked(button)

    def clicked(self, button: int) -> None:
        if button == mouse.LEFT:
            self.tool.click(self.pointer)
        elif button == mouse.RIGHT and self.tool.corners:
            self.tool.corners.pop()
        elif button == mouse.RIGHT:
            self.state.delete(self.state.part_at(self.pointer, self.tool.kinds))

    def _bind_keys(self) -> None:
        for index, tool in enumerate(self.tools):
            choose = partial(self._choose_tool, index)
            self.bind(str(index + 1), f"tool: {tool.name.lower()}", choose, key._1 + index)
        self.bind("Enter", "finish a polygon, or edit properties", self._on_enter, *_ENTER_KEYS)
        self.bind("Esc", "drop the polygon, drag or selection", self._deselect, key.ESCAPE)
        step = tools.TURN_STEP
        self.bind("Q", f"rotate {step:g}° left", partial(self._rotate_part, step), key.Q)
        self.bind("E", f"rotate {step:g}° right", partial(self._rotate_part, -step), key.E)
        self.bind("Delete", "delete the selection or last corner", self._delete_part, *_DELETE_KEYS)
        self.bind("G", "next kind of graph", self._next_graph, key.G)
        self.bind("V", "show or hide the graph", toggler(self, "shows_graph"), key.V)
        self.bind("L", "show or hide the grid lines", toggler(self, "shows_lines"), key.L)
        self.bind("N", "snapping on or off", toggler(self.state, "snaps"), key.N)
        self.bind("Ctrl+Z", "undo", self._undo, key.Z, ctrl=True)
        self.bind("Ctrl+Y", "redo", self._redo, key.Y, ctrl=True)
        self.bind("Ctrl+S", "save", self._save, key.S, ctrl=True)
        self.bind("Ctrl+Q", "close", self.on_close, key.Q, key.W, ctrl=True)
        self.mouse_help = [("wheel", "zoom"), ("right drag", "pan"), ("right click", "delete")]

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        """Clear what the last command said, and show why this one fails, if it does."""
        self.notice = self.error = ""
        try:
            yield
        except FootfallError as error:
            self.error = str(error)

    def _cancel_drag(self) -> None:
        self._pressed, self._drag, self._pans = None, None, False

    def _choose_tool(self, index: int) -> None:
        self.tool, self.notice, self.error = self.tools[index], "", ""
        self.graph = self.tool.graph or self.graph

    def _on_enter(self) -> None:
        """Finish the polygon in hand, or else open the selection's form."""
        if self.tool.corners:
            self.tool.finish_polygon()
        elif self.state.selected is not None:
            self.form = Form(self.document.level, self.state.selected)

    def _edit_form(self, form: Form, symbol: int, modifiers: int) -> None:
        if symbol in (key.TAB, key.DOWN, key.UP):
            form.move_focus(-1 if symbol == key.UP or modifiers & key.MOD_SHIFT else 1)
        elif symbol in _ENTER_KEYS:
            self.document.apply_form(form)  # a bad value raises, and leaves the form open
        if symbol in (*_ENTER_KEYS, key.ESCAPE):
            self.form = None

    def _deselect(self) -> None:
        if self.help_page:
            self.help_page = 0
        else:
            self.tool.corners, self.state.selected = [], None

    def _rotate_part(self, degrees: float) -> None:
        if self.state.selected is None:
            self.notice = "Select a shape first."
        else:
            self.document.rotate(self.state.selected, degrees)

    def _delete_part(self) -> None:
        if self.tool.corners:
            self.tool.corners.pop()
        else:
            self.state.delete(self.state.selected)

    def _next_graph(self) -> None:
        kinds = list(GraphKind)
        self.graph = kinds[(kinds.index(self.graph) + 1) % len(kinds)]

    def _undo(self) -> None:
        if self.tool.corners:
            self.tool.corners.pop()
        else:
            what, self.state.selected = self.document.undo(), None
            self.notice = f"Undone: {what}." if what else "Nothing to undo."

    def _redo(self) -> None:
        what, self.state.selected = self.document.redo(), None
        self.notice = f"Redone: {what}." if what else "Nothing to redo."

    def _save(self) -> None:
        before = self.document.path
        try:
            after = self.document.save()
        except FootfallError as error:
            raise FootfallError(f"Not saved; your work is still here. {error}") from None
        beside = "" if after == before else f", beside {before.name}, which is unchanged"
        self.notice = f"Saved to {after.name}{beside}."

    def _answer_close_prompt(self, symbol: int) -> None:
        if symbol == key.S:
            self._save()  # a failure raises, and leaves the question open
        if symbol in (key.S, key.D):
            self.window.close()
        elif symbol == key.ESCAPE:
            self.is_asking = False

    def _title(self) -> str:
        return f"{'*' * self.document.is_modified}{self.document.path.name} - Footfall editor"

    def _toolbar_summary(self) -> str:
        at = self.state.snapped(self.pointer)
        snap = f"{tools.SNAP_STEP:g} m" if self.state.snaps else "off"
        graph = self.graph if self.shows_graph else f"{self.graph} (hidden)"
        unsaved = "Unsaved     " * self.document.is_modified
        return f"{unsaved}G  graph: {graph}     N  snap: {snap}     {at.real:.2f}, {at.imag:.2f}"
