"""What `footfall render` may write over, its sizes, and a wrong ffmpeg."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from footfall.game import Level, Simulation, run_scenario
from tests.game.test_damaged_recordings import flipped, without_chunk
from tests.game.test_outputs import WALK, check_refused, lay_out


@pytest.fixture(autouse=True)
def project(virtual_screen, tmp_path, monkeypatch):
    lay_out(tmp_path, monkeypatch)


@pytest.mark.parametrize("flag", ["", "--overwrite"])
@pytest.mark.parametrize(
    "line",
    [
        *(f"plan.png --out {name}.png" for name in ("plan", "link", "twin", "art/../plan")),
        "plan.gif --out plan.gif",
        "robot.yaml --out plan.png",
        "town.tmx --out art/tiles.png",
        "story.py:on_a_plan --out plan.png",
        f"{WALK} --level plan.png --out plan.png",
        f"{WALK} --out hero.png",
        f"{WALK} --set reads=plan.png --out plan.png",
    ],
)
def test_it_never_writes_over_an_input(footfall, line, flag):
    check_refused(footfall, f"render {line} {flag}", "one of the inputs")


def test_nor_over_an_image_that_a_look_takes_later(footfall):
    Path("late.py").write_text(
        "from footfall.components import Look\n"
        "from footfall.game import Level, scenario\n"
        "@scenario(level=Level(5, 5), seconds=1)\n"
        "async def late(sim):\n"
        "    await sim.wait(0.5)\n"
        "    sim.spawn((1, 1)).add(Look(image='hero.png'))\n"
    )
    check_refused(footfall, "render late.py --at 1 --out hero.png --overwrite", "the inputs")


def test_nor_over_a_recording_that_it_draws(footfall):
    run_scenario(WALK, record="run.png")
    check_refused(footfall, "render run.png --out run.png --overwrite", "one of the inputs")


@pytest.mark.parametrize("name", ["plan.png", "plan.gif", "holiday.mp4"])
def test_it_replaces_only_its_own_pictures_unless_told_to(footfall, name):
    Path("holiday.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    check_refused(footfall, line := f"render {WALK} --size 64 --out {name}", "--overwrite")
    assert footfall(*line.split(), "--overwrite")[0] == footfall(*line.split())[0] == 0
    Path(name).chmod(0o444)
    check_refused(footfall, f"{line} --overwrite", "read-only")


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_picture_that_only_looks_like_its_own_is_left_alone(footfall, name):
    Simulation(Level(5, 5)).render(size=100).save(name)
    check_refused(footfall, f"render {WALK} --size 64 --out {name}", "--overwrite")


@pytest.mark.parametrize("size", ["900x520", "900X520", "900×520", "900,520"])
def test_a_size_may_give_both_sides(footfall, size):
    assert footfall("render", "rooms.txt", "--size", size, "--out", "a.png")[0] == 0
    with Image.open("a.png") as picture:
        assert picture.size == (900, 520)


@pytest.mark.parametrize("size", ["900x", "x", "90x90x90", "900x10", "900x520.5", "nan", "big"])
def test_a_wrong_size_is_named(footfall, size):
    check_refused(footfall, f"render rooms.txt --size {size} --out a.png", "--size")


QUITS_EARLY = """#!/bin/sh
case "$*" in *-encoders*) printf 'Encoders:\\n ------\\n V..... libx264 H.264\\n';; esac
"""


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("./missing", "No such file"),
        ("./people.csv", "Permission denied"),
        ("./art", "Permission denied"),
        (shutil.which("true"), "not ffmpeg"),
        (shutil.which("false"), "not ffmpeg"),
        ("./quits", "IMAGEIO_FFMPEG_EXE"),
    ],
)
def test_a_wrong_ffmpeg_is_one_line(program, cause):
    from tests.windows.test_rendering import footfall  # the library remembers a good encoder

    Path("quits").write_text(QUITS_EARLY)
    Path("quits").chmod(0o755)
    done = footfall("render", WALK, "--out", "a.mp4", IMAGEIO_FFMPEG_EXE=program)
    assert (done.returncode, done.stderr.count("\n"), Path("a.mp4").exists()) == (2, 1, False)
    assert cause in done.stderr
    assert "IMAGEIO_FFMPEG_EXE" in done.stderr


def test_a_damaged_recording_is_drawn_and_replayed_only_if_asked(footfall, monkeypatch):
    from footfall.game.tools.viewer.playback import Replayer

    def play(replayer):
        for tick in (0, 119.5, 130, 239.5, 300):
            replayer.seek(tick)
            replayer.window.switch_to()
            replayer.on_draw()
            lost.append("lost here" in replayer.status())
        replayer.window.close()

    lost = []
    monkeypatch.setattr(Replayer, "show", play)
    run_scenario(WALK, seconds=6, record="run.rec")
    Path("run.rec").write_bytes(flipped(without_chunk(Path("run.rec").read_bytes(), 2), 3))
    for line in ("render run.rec --speed 9 --overlay paths --out a.gif", "replay run.rec"):
        check_refused(footfall, line, "ticks 120 to 239 are lost")
        status, _, notice = footfall(*line.split(), "--salvage")
        assert (status, "ticks 120 to 239 are lost" in notice) == (0, True)
    assert lost == [False, True, True, False, False]


def test_the_editor_reads_a_size_the_same_way(footfall, monkeypatch):
    from footfall.game.tools.editor.window import Editor

    def save_and_close(editor):
        editor.document.save()
        editor.window.close()

    monkeypatch.setattr(Editor, "show", save_and_close)
    assert footfall("edit", "new.json", "--size", "30x20")[0] == 0
    assert Level.load("new.json").bounds == (0, 0, 30, 20)
