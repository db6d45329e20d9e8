"""Gives each team a colour of its own."""

import numpy as np

from footfall.components import Team
from footfall.components.looks import is_color, number_of
from footfall.components.records import Array
from footfall.components.teams import NO_TEAM
from footfall.systems.plugin import PluginHost

# After Okabe and Ito, and then Tol, whose hues stay distinct under colour blindness.
_TEAM_COLOURS = {
    **{"blue": "#56b4e9", "orange": "#e69f00", "green": "#1fbf92", "pink": "#cc79a7"},
    **{"yellow": "#f0e442", "red": "#f0502e", "purple": "#9a7fe0", "white": "#e8ecf2"},
    **{"olive": "#aaaa33", "teal": "#2f9c9c", "brown": "#b07a50", "navy": "#4466cc"},
}
_GOLDEN_ANGLE = 137.508  # degrees of hue between any more


class TeamColours:
    """A team keeps the colour that it was first shown in."""

    def __init__(self, world: PluginHost) -> None:
        self._world = world
        self.strings: dict[int, str] = {}  # the colours that are taken, by their numbers
        # Teams' numbers in rising order, and those of their colours.
        self._teams, self._colours = np.array([[NO_TEAM], [0]], np.int64)

    def of(self, teams: Array) -> Array:
        """The string number of each team's colour, or 0 if it has none."""
        places = np.searchsorted(self._teams, teams, side="right") - 1
        return np.where(self._teams[places] == teams, self._colours[places], 0)

    def choose_for(self, teams: Array, entities: Array) -> None:
        """Give a colour to each of these agents' teams that has none yet."""
        if not (new := np.flatnonzero((self.of(teams) == 0) & (teams != NO_TEAM))).size:
            return
        firsts = np.sort(new[np.unique(teams[new], return_index=True)[1]])
        members = zip(teams[firsts].tolist(), entities[firsts].tolist(), strict=True)
        names = {team: str(self._world.components_of(it)[Team].name) for team, it in members}
        chosen = dict(zip(self._teams.tolist(), self._colours.tolist(), strict=True))
        # Those named after a colour choose first.
        for team in sorted(names, key=lambda team: not is_color(names[team])):
            colour = self._free_colour(names[team])
            chosen[team] = number_of(colour)
            self.strings[chosen[team]] = colour
        self._teams, self._colours = np.array(sorted(chosen.items()), np.int64).T.copy()

    def _free_colour(self, name: str) -> str:
        """A colour that no team has yet: the one that it is named after, if that is free."""
        own = [_TEAM_COLOURS.get(name.lower(), name)] if name.isalpha() and is_color(name) else []
        spare = f"hsl({len(self.strings) * _GOLDEN_ANGLE % 360:.1f}, 65%, 62%)"
        choices = (*own, *_TEAM_COLOURS.values())
        return next((it for it in choices if number_of(it) not in self.strings), spare)
