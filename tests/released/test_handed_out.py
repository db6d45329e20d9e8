"""The members of objects that users are handed, but never import."""

from footfall.game import Level, Simulation
from footfall.game.levels.objects import MapObject


def test_hits_and_map_objects_keep_their_members():
    sim = Simulation(Level(5, 5))
    hit, hits = sim.raycast((1, 1), (9, 1)), sim.raycast_many((1, 1), [(9, 1)])
    assert {"position", "distance", "normal", "thing"} <= set(dir(hit))
    assert {"position", "distance", "normal", "entity"} <= set(dir(hits))
    members = {*dir(MapObject), *MapObject.__dataclass_fields__}
    assert {"name", "kind", "layer", "shape", "properties"} <= members
