"""The teams plugin: keeps each agent's team as a number, for kernels, and who is hostile."""

from footfall.components import Team
from footfall.components.teams import NO_TEAM, TEAM_NUMBERS, Hostility, team_number
from footfall.systems.plugin import PluginHost


def install(world: PluginHost) -> None:
    agents, hooks = world.agents, world.hooks
    world.add_resource(Hostility())

    def join(entity: int, row: int) -> None:
        agents[TEAM_NUMBERS][row] = team_number(world.components_of(entity)[Team].name)

    def leave(entity: int, row: int) -> None:
        if entity in agents.row_of:
            agents[TEAM_NUMBERS][row] = NO_TEAM

    def number_everyone() -> None:
        members = agents.select((Team,))
        for entity, row in zip(members.entities.tolist(), members.rows.tolist(), strict=True):
            join(entity, row)

    hooks.on_added[Team].append(join)
    hooks.on_removed[Team].append(leave)
    hooks.after_read.append(number_everyone)
