"""The fields plugin: grids of floats that spread round walls, and each team's fog of war."""

from footfall.components.errors import require
from footfall.components.fields import FieldEntity, Fields, FieldState
from footfall.systems.fields.fog import FogSystem
from footfall.systems.fields.grids import frame_of, new_bits, shape_over
from footfall.systems.fields.wall_cells import WallCellCaches
from footfall.systems.jit.precompile import prepare_package
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase
from footfall.systems.spatial.cell_grid import Box


def install(world: PluginHost) -> None:
    state, caches = world.add_resource(Fields()), world.provide(WallCellCaches(world.space))
    system = world.provide(FogSystem(world))

    def has_fog() -> object:
        return state.fogs

    def remove(entity: int, row: int) -> None:
        state.fields.pop(entity, None)
        state.fogs.pop(entity, None)
        drop_spare_caches()

    def drop_spare_caches() -> None:
        caches.keep_only({frame_of(each) for each in _every_field(state)})

    world.add_system(system.update, Phase.PERCEPTION, when=has_fog, needs=has_fog)
    world.hooks.on_removed[FieldEntity].append(remove)
    world.hooks.after_restore.append(drop_spare_caches)
    world.hooks.after_load.append(lambda: _check_loaded(world, state))


def prepare_fields() -> None:
    """Have the kernels ready, so that no tick compiles them."""
    prepare_package(__name__)


def _every_field(state: Fields) -> list[FieldState]:
    return [
        *state.fields.values(),
        *(it for fog in state.fogs.values() for it in (fog.now, fog.ever)),
    ]


def _check_loaded(world: PluginHost, state: Fields) -> None:
    held = world.store.others.select((FieldEntity,)).entities.tolist()
    agree = sorted([*state.fields, *state.fogs]) == held and not world.agents.has_any(FieldEntity)
    require(agree, "its fields disagree")
    require(len({it.name for it in state.fields.values()}) == len(state.fields), "fields clash")
    bounds = world.space.layout.bounds
    require([_fits(each, bounds) for each in _every_field(state)], "a field has the wrong cells")
    for fog in state.fogs.values():
        shapes = {it.shape for it in (fog.shown, fog.ground, fog.unseen, fog.maybe_lit)}
        is_sound = shapes == {new_bits(frame_of(fog.now)).shape} and fog.now.cell == fog.ever.cell
        require(is_sound, "a fog has the wrong cells")
    if held:
        prepare_fields()


def _fits(field: FieldState, bounds: Box) -> bool:
    return field.origin == complex(*bounds[:2]) and field.values.shape == shape_over(
        bounds, field.cell
    )
