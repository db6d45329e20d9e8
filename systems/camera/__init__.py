"""The camera plugin: keeps what the game view looks at, and puts it in frames."""

from footfall.components.camera import CAMERA, CameraState, CameraView
from footfall.systems.arguments import as_pair
from footfall.systems.plugin import PluginHost


def install(world: PluginHost) -> None:
    state = world.add_resource(CameraState())

    def view() -> tuple[CameraView] | None:
        center = None if state.center is None else as_pair(state.center)
        now = CameraView(state.followed, center, state.height, state.fog)
        return None if now == CameraView() else (now,)

    world.hooks.frame[CAMERA] = view
