"""The looks plugin: each agent's colour, picture, label and cone of sight, and programs' marks."""

import numpy as np

from footfall.components import Look, Team, Vision, looks
from footfall.components.frame_parts import Records
from footfall.components.looks import APPEARANCES, MARKS, Marks, StringTable, is_color, number_of
from footfall.components.records import Array
from footfall.components.senses import VISION
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase

# After Okabe and Ito, and then Tol, whose hues stay distinct under colour blindness.
_TEAM_COLOURS = {
    **{"blue": "#56b4e9", "orange": "#e69f00", "green": "#1fbf92", "pink": "#cc79a7"},
    **{"yellow": "#f0e442", "red": "#f0502e", "purple": "#9a7fe0", "white": "#e8ecf2"},
    **{"olive": "#aaaa33", "teal": "#2f9c9c", "brown": "#b07a50", "navy": "#4466cc"},
}
_GOLDEN_ANGLE = 137.508  # degrees of hue between any more


def install(world: PluginHost) -> None:
    marks, _ = world.add_resource(Marks()), world.add_resource(StringTable())
    world.add_system(lambda dt: marks.drawn.clear(), Phase.START, when=lambda: marks.drawn)
    world.hooks.frame[MARKS] = lambda: tuple(marks.drawn)
    world.hooks.frame[APPEARANCES] = AppearanceCache(world).appearances


class AppearanceCache:
    """Works out how agents are drawn. A team keeps the colour that it was first shown in."""

    def __init__(self, world: PluginHost) -> None:
        self._world = world
        self._colours: dict[str, str] = {}
        self._team_colours: tuple[object, Array] = None, np.zeros(0, np.int64)  # by row

    def appearances(self) -> Records | None:
        """Every agent's appearance; or None if all are drawn plainly."""
        agents = self._world.agents
        has_looks, has_teams, has_eyes = (agents.has(kind).any() for kind in (Look, Team, Vision))
        if not (has_looks or has_teams or has_eyes):
            return None
        everyone, strings = agents.everyone(), self._world.resource(StringTable).strings
        table = APPEARANCES.blank(len(agents)).table
        for part in looks.PARTS if has_looks else ():
            table[part] = agents.copy_of((looks.LOOKS, part), everyone)
        for part in ("range", "fov") if has_eyes else ():
            table[part] = np.minimum(agents.copy_of((VISION, part), everyone), 1e9)
        if has_teams:
            of_teams = self._team_colours_by_row()[everyone.rows]
            table["color"] = np.where(table["color"] == 0, of_teams, table["color"])
            strings = strings | {number_of(it): it for it in self._colours.values()}
        return Records(table, strings)

    def _team_colours_by_row(self) -> Array:
        """The string number of each agent's team's colour, or 0."""
        agents = self._world.agents
        if self._team_colours[0] != agents.version:
            members, held = agents.select((Team,)), self._world.components_of
            names = [str(held(entity)[Team].name) for entity in members.entities.tolist()]
            # Those named after a colour choose first.
            for name in sorted(dict.fromkeys(names), key=lambda name: not is_color(name)):
                if name not in self._colours:
                    self._colours[name] = self._colour_for(name)
            numbers = np.zeros(agents.size, np.int64)
            numbers[members.rows] = [number_of(self._colours[name]) for name in names]
            self._team_colours = agents.version, numbers
        return self._team_colours[1]

    def _colour_for(self, name: str) -> str:
        """A colour that no team has yet: the one that it is named after, if that is free."""
        own = [_TEAM_COLOURS.get(name.lower(), name)] if name.isalpha() and is_color(name) else []
        spare = f"hsl({len(self._colours) * _GOLDEN_ANGLE % 360:.1f}, 65%, 62%)"
        choices = (*own, *_TEAM_COLOURS.values())
        return next((it for it in choices if it not in self._colours.values()), spare)
