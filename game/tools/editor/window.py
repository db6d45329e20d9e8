"""The editor's window: it passes keys and the mouse to the tools and the document."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pyglet.window import key, mouse

from footfall.components.errors import FootfallError
from footfall.game.levels.artwork import artwork_of
from footfall.game.pathfinder import Path
from footfall.game.tools.editor import drawing, panels, parts
from footfall.game.tools.editor.document import Document
from footfall.game.tools.editor.forms import Form
from footfall.game.tools.editor.survey import Survey
from footfall.game.tools.editor.tools import POLYGON_HINT, TOOLS, Drag
from footfall.game.tools.editor.workbench import SNAP_STEP, TURN_STEP, Workbench
from footfall.game.tools.viewer.window import CTRL, STATUS_HEIGHT, Screen
from footfall.systems.navigation.graphs.model import GraphKind

_DRAG_START = 4  # pixels from the press
_MODIFIER_KEYS = *range(key.LSHIFT, key.ROPTION + 1), key.FUNCTION


class Editor(Screen):
    def __init__(self, document: Document, radius: float = 0.3, cell: float | None = None) -> None:
        self.document, self._radius, self._cell = document, radius, cell
        self.graph = GraphKind.WAYPOINTS if document.level.waypoints else GraphKind.AUTO
        # Before the window opens, since the first survey may have kernels to compile.
        survey, self._art = (
            Survey(document.level, self.graph, radius, cell),
            artwork_of(document.level),
        )
        self._picture = drawing.LevelPicture(survey, self._art)
        super().__init__(self._title(), document.level.bounds)
        self.bench = Workbench(document, self.camera)
        self.tools = [tool(self.bench) for tool in TOOLS]
        self.tool = self.tools[0]
        self.is_asking, self.shows_graph, self.shows_lines = False, True, True
        self.form: Form | None = None
        self.complaint = ""
        self.notice = "Imported. Saving makes a new file beside it." * document.is_imported
        self._pressed: complex | None = None  # where the left button went down, until it drags
        self._drag: Drag | None = None
        self._pans = False
        self._bind_keys()

    @property
    def survey(self) -> Survey:
        """Always of the level as it is now."""
        level, survey = self.document.level, self._picture.survey
        if survey.level is not level or survey.kind != self.graph:
            self._picture = drawing.LevelPicture(
                Survey(level, self.graph, self._radius, self._cell), self._art
            )
        return self._picture.survey

    @property
    def path(self) -> Path | None:
        return None if self.bench.test_path is None else self.survey.path(self.bench.test_path)

    def fit(self) -> None:
        super().fit()
        above = panels.TOOLBAR_HEIGHT + panels.SUMMARY_HEIGHT
        self.camera.fit(self.bounds, below=STATUS_HEIGHT, above=above)

    def update(self, dt: float) -> None:
        if self.window.context and self.window.caption != self._title():
            self.window.set_caption(self._title())

    def status(self) -> str:
        return self.notice or (POLYGON_HINT if self.tool.corners else self.tool.hint)

    def paint(self) -> None:
        painter, problem = self.painter, self.survey.problem
        self._picture.draw(painter, self.shows_graph, self.shows_lines)
        self._paint_tool()
        self._paint_path()
        names = [tool.name for tool in self.tools]
        panels.draw_toolbar(painter, names, self.tools.index(self.tool), self._summary())
        if self.form:
            panels.draw_form(painter, self.form)
        if self.is_asking:
            panels.draw_question(painter, self.document.path.name)
        if self.complaint or problem:
            panels.draw_complaint(painter, self.complaint or f"No {self.graph} graph: {problem}")

    def on_close(self) -> bool:
        self._let_go()
        self.is_asking, self.shows_help, self.form = self.document.is_modified, False, None
        if not self.is_asking:
            self.window.close()
        return True  # or pyglet would close the window regardless

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if symbol in _MODIFIER_KEYS:
            return True  # a modifier alone is not yet a command
        if self._drag is not None:
            self._let_go()  # the key might remove the very part that is being dragged
            if symbol == key.ESCAPE:
                return True
        with self._reporting():
            if self.is_asking:
                self._answer(symbol)
            elif self.form:
                self._fill_in(self.form, symbol, modifiers)
            elif symbol == key.Z and modifiers & key.MOD_SHIFT and modifiers & CTRL:
                self._redo()
            else:
                super().on_key_press(symbol, modifiers)
        return True

    def on_text(self, text: str) -> None:
        if self.form:
            self.form.type(text)

    def on_text_motion(self, motion: int) -> None:
        """Unlike a key's press, this repeats."""
        if self.form and motion == key.MOTION_BACKSPACE:
            self.form.rub_out()

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_press(x, y, button, modifiers)
        self._let_go()
        if self.is_asking or self.form:
            return
        if y >= self.camera.height - panels.TOOLBAR_HEIGHT:
            index = panels.button_at(x, self.camera.width, len(self.tools))
            if button == mouse.LEFT and index < len(self.tools):
                self._choose(index)
        elif y > STATUS_HEIGHT:
            self._pressed, self._pans = self.pointer, button != mouse.LEFT

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        start = self._pressed
        if start is not None and math.dist(self.camera.to_screen(start), (x, y)) > _DRAG_START:
            self._drag = None if self._pans else self.tool.grab(start)
            self._pressed, self._pans = None, self._drag is None
            self.notice = self.complaint = ""
        if self._pans:
            super().on_mouse_drag(x, y, dx, dy, buttons, modifiers)
            self._pressed = self._pressed if self._dragged <= _DRAG_START else None
        self.cursor = x, y

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.cursor = x, y
        drag, pressed = self._drag, self._pressed
        self._let_go()
        if drag is not None:
            with self._reporting():
                drag.drop(self.pointer)
        elif pressed is not None:
            with self._reporting():
                self.clicked(button)

    def clicked(self, button: int) -> None:
        if button == mouse.LEFT:
            self.tool.click(self.pointer)
        elif button == mouse.RIGHT and self.tool.corners:
            self.tool.corners.pop()
        elif button == mouse.RIGHT:
            self.bench.delete(self.bench.part_at(self.pointer, self.tool.kinds))

    def _bind_keys(self) -> None:
        for index, tool in enumerate(self.tools):
            choose = partial(self._choose, index)
            self.bind(str(index + 1), f"tool: {tool.name.lower()}", choose, key._1 + index)
        self.bind(
            "Enter", "finish a polygon, or edit properties", self._enter, key.ENTER, key.NUM_ENTER
        )
        self.bind("Esc", "drop the polygon, drag or selection", self._escape, key.ESCAPE)
        self.bind("Q", f"rotate {TURN_STEP:g}° left", partial(self._rotate, TURN_STEP), key.Q)
        self.bind("E", f"rotate {TURN_STEP:g}° right", partial(self._rotate, -TURN_STEP), key.E)
        self.bind(
            "Delete", "delete the selection or last corner", self._delete, key.DELETE, key.BACKSPACE
        )
        self.bind("G", "next kind of graph", self._next_graph, key.G)
        self.bind("V", "show or hide the graph", self._toggle_graph, key.V)
        self.bind("L", "show or hide the grid lines", self._toggle_lines, key.L)
        self.bind("N", "snapping on or off", self._toggle_snapping, key.N)
        self.bind("Ctrl+Z", "undo", self._undo, key.Z, ctrl=True)
        self.bind("Ctrl+Y", "redo", self._redo, key.Y, ctrl=True)
        self.bind("Ctrl+S", "save", self._save, key.S, ctrl=True)
        self.bind("Ctrl+Q", "close", self.on_close, key.Q, key.W, ctrl=True)
        self.mouse_help = [("wheel", "zoom"), ("right drag", "pan"), ("right click", "delete")]

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Around each command: clears what the last one said, and shows why this one failed."""
        self.notice = self.complaint = ""
        try:
            yield
        except FootfallError as error:
            self.complaint = str(error)

    def _let_go(self) -> None:
        self._pressed, self._drag, self._pans = None, None, False

    def _choose(self, index: int) -> None:
        self.tool, self.notice, self.complaint = self.tools[index], "", ""
        self.graph = next((kind for kind in GraphKind if kind == self.tool.graph), self.graph)

    def _enter(self) -> None:
        if self.tool.corners:
            self.tool.finish()
        elif self.bench.selected is not None:
            self.form = Form(self.document.level, self.bench.selected)

    def _fill_in(self, form: Form, symbol: int, modifiers: int) -> None:
        if symbol in (key.TAB, key.DOWN, key.UP):
            form.move(-1 if symbol == key.UP or modifiers & key.MOD_SHIFT else 1)
        elif symbol in (key.ENTER, key.NUM_ENTER):
            self.document.fill_in(form)  # a bad value raises, and leaves the form open
        if symbol in (key.ENTER, key.NUM_ENTER, key.ESCAPE):
            self.form = None

    def _toggle_lines(self) -> None:
        self.shows_lines = not self.shows_lines

    def _escape(self) -> None:
        if self.shows_help:
            self.shows_help = False
        else:
            self.tool.corners, self.bench.selected = [], None

    def _rotate(self, degrees: float) -> None:
        if self.bench.selected is None:
            self.notice = "Select a shape first."
        else:
            self.document.rotate(self.bench.selected, degrees)

    def _delete(self) -> None:
        if self.tool.corners:
            self.tool.corners.pop()
        else:
            self.bench.delete(self.bench.selected)

    def _next_graph(self) -> None:
        kinds = list(GraphKind)
        self.graph = kinds[(kinds.index(self.graph) + 1) % len(kinds)]

    def _toggle_graph(self) -> None:
        self.shows_graph = not self.shows_graph

    def _toggle_snapping(self) -> None:
        self.bench.snaps = not self.bench.snaps

    def _undo(self) -> None:
        if self.tool.corners:
            self.tool.corners.pop()
            return
        what, self.bench.selected = self.document.undo(), None
        self.notice = f"Undone: {what}." if what else "Nothing to undo."

    def _redo(self) -> None:
        what, self.bench.selected = self.document.redo(), None
        self.notice = f"Redone: {what}." if what else "Nothing to redo."

    def _save(self) -> None:
        before = self.document.path
        try:
            after = self.document.save()
        except FootfallError as error:
            raise FootfallError(f"Not saved; your work is still here. {error}") from None
        beside = "" if after == before else f", beside {before.name}, which is unchanged"
        self.notice = f"Saved to {after.name}{beside}."

    def _answer(self, symbol: int) -> None:
        if symbol == key.S:
            self._save()  # a failure raises, and leaves the question open
        if symbol in (key.S, key.D):
            self.window.close()
        elif symbol == key.ESCAPE:
            self.is_asking = False

    def _title(self) -> str:
        return f"{'*' * self.document.is_modified}{self.document.path.name} - Footfall editor"

    def _summary(self) -> str:
        at = self.bench.snapped(self.pointer)
        snap = f"{SNAP_STEP:g} m" if self.bench.snaps else "off"
        graph = self.graph if self.shows_graph else f"{self.graph} (hidden)"
        unsaved = "Unsaved     " * self.document.is_modified
        return f"{unsaved}G  graph: {graph}     N  snap: {snap}     {at.real:.2f}, {at.imag:.2f}"

    def _paint_tool(self) -> None:
        painter, selected = self.painter, self.bench.selected
        if selected is not None:
            shape = parts.shape_of(self.document.level, selected)
            drawing.draw_selection(painter, shape, None if self._drag else self.tool.handle())
        drawing.draw_corners(painter, self.tool.corners, self.bench.snapped(self.pointer))
        preview, words = self._drag.preview(self.pointer) if self._drag else (None, "")
        if preview is not None:
            drawing.draw_preview(painter, preview)
            panels.draw_label(painter, [words], self.pointer, drawing.MARK)

    def _paint_path(self) -> None:
        ends, path = self.bench.test_path, self.path
        if ends is not None and path is not None:
            drawing.draw_route(self.painter, ends, path, self._radius)
            colour = drawing.TROUBLE if path.reason else drawing.ROUTE
            panels.draw_label(self.painter, self.survey.describe(path), ends[1], colour)
