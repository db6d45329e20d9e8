"""`R` in the window of `footfall watch`: the code that it runs, and the files it records to."""

import os
import py_compile
import sys

import pytest

from footfall.game import Recording, run_scenario
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run

MAIN = """
from footfall.game import Level, scenario
{top}

@scenario(level=Level(20, 10), seconds=30)
def story(sim):
    {inside}
    sim.metrics["x"] = X
    sim.spawn((X, 2)).go_to((18, 8))
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Every file gets the same date, and has bytecode from its first version."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())

    def write_file(name, text):
        file = tmp_path / name
        is_new = not file.exists()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        os.utime(file, (1e9, 1e9))
        if is_new and file.suffix == ".py":
            py_compile.compile(file)
        return file

    yield write_file
    for name in list(sys.modules):
        if name.partition(".")[0] in ("brain", "parts", "library"):
            del sys.modules[name]


@pytest.fixture
def watch(hands_on, write):
    def open_window(top="", inside=""):
        from footfall.game.tools.viewer.watch_window import Watcher

        script = write("game/main.py", MAIN.format(top=top, inside=inside))

        def start():
            return Run(find_scenario(script), {})

        hands = hands_on(Watcher(start(), start, []))
        return hands, hands.screen

    return open_window


@pytest.mark.parametrize(
    ("edited", "others", "lines"),
    [
        ("game/brain.py", {}, {"top": "from brain import X"}),
        ("game/brain.py", {}, {"inside": "from brain import X"}),
        ("game/parts.py", {"game/brain.py": "from parts import X"}, {"top": "from brain import X"}),
        (
            "game/brain/speeds.py",
            {"game/brain/__init__.py": "from .speeds import X"},
            {"top": "from brain import X"},
        ),
        ("game/brain/deep/speeds.py", {}, {"top": "from brain.deep import speeds; X = speeds.X"}),
        (
            "common/brain.py",
            {},
            {"top": "import sys; sys.path += [__file__[:-12] + 'common']; from brain import X"},
        ),
    ],
    ids=["beside", "lazily", "through another", "package", "namespace package", "elsewhere"],
)
def test_an_edited_module_runs_though_its_size_and_date_are_the_same(
    watch, write, edited, others, lines
):
    for name, text in {edited: "X = 2", **others}.items():
        write(name, text)
    hands, window = watch(**lines)
    for x in (3, 4):
        write(edited, f"X = {x}")
        hands.press("r")
        assert (window.run.sim.metrics["x"], window.message.text) == (x, "")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("X = 3(((", "SyntaxError"),
        ("X = 1/00", "ZeroDivisionError"),
        ("X = -333", "cannot spawn"),
        ("raise SystemExit(3)", "sys.exit(3)"),
    ],
)
def test_after_a_broken_edit_the_old_run_goes_on_with_its_old_modules(watch, write, broken, cause):
    write("game/brain.py", "X = 2.00")
    hands, window = watch(inside="from brain import X")
    window.step(30)
    history, state = window.history, window.run.sim.state_hash()
    write("game/brain.py", broken)
    hands.press("r")
    assert (cause in window.message.text, window.history) == (True, history)
    history.run_to(0)
    history.run_to(30)
    assert (window.run.sim.state_hash(), history.differs_at, history.crash) == (state, None, None)
    write("game/brain.py", "X = 4.00")
    hands.press("r")
    assert (window.run.sim.metrics["x"], window.message.text) == (4, "")


def test_a_library_installed_below_the_script_is_not_run_again(watch, write):
    write("game/venv/library-1.0.dist-info/METADATA", "")
    sys.path.append(str(write("game/venv/library.py", "X = 2").parent))
    write("game/brain.py", "from library import X")
    hands, _ = watch(top="from brain import X")
    library, brain = sys.modules["library"], sys.modules["brain"]
    hands.press("r")
    assert (sys.modules["library"] is library, sys.modules["brain"] is brain) == (True, False)


def test_scripts_in_two_folders_each_get_the_module_beside_them(write):
    scripts = {}
    for x in (2, 3):
        write(f"{x}/brain.py", "from parts import X")
        write(f"{x}/parts.py", f"X = {x}")
        scripts[x] = write(f"{x}/main.py", MAIN.format(top="from brain import X", inside=""))
    assert [run_scenario(scripts[x], seconds=0).metrics["x"] for x in (2, 3, 2)] == [2, 3, 2]


def test_a_program_goes_on_sharing_a_module_with_the_script_that_it_runs(write):
    write("brain.py", "X = 2")
    script = write("main.py", MAIN.format(top="from brain import X", inside=""))
    run_scenario(script, seconds=0)
    sys.modules["brain"].X = 5
    assert run_scenario(script, seconds=0).metrics["x"] == 5


def test_each_restart_is_recorded_in_a_file_of_its_own(
    virtual_screen, write, footfall, tmp_path, monkeypatch
):
    from footfall.game.tools.viewer.watch_window import Watcher

    script, told = write("main.py", MAIN.format(top="from brain import X", inside="")), []
    write("brain.py", "X = 2")

    def play(window, dt):
        for ticks, edit in ((10, "X = ("), (10, "X = 3"), (30, "X = 4")):
            window.step(ticks)
            write("brain.py", edit)
            window.restart()
            told.append(" ".join(window._notices()))
        window.step(5)
        window.window.close()

    monkeypatch.setattr(Watcher, "update", play)
    status, _, complaint = footfall("watch", script, "--record", tmp_path / "run.rec")
    files = [tmp_path / name for name in ("run.rec", "run-2.rec", "run-3.rec")]
    recorded = [(each.ticks, each.tracks().x[0]) for each in map(Recording, files)]
    assert (status, recorded) == (0, [(20, 2), (30, 3), (5, 4)])
    assert [[file.name in text for file in files] for text in told] == [
        [False, False, False],
        [True, True, False],
        [False, True, True],
    ]
    assert complaint.splitlines()[-3:] == list(map(str, files))
