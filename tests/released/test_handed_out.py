"""The members of objects that users are handed, but never import."""

from footfall.game import Level, Simulation
from footfall.game.levels.map_details import MapObject


def test_hits_and_map_objects_keep_their_members():
    sim = Simulation(Level(5, 5))
    hit, hits = sim.raycast((1, 1), (9, 1)), sim.raycast_many((1, 1), [(9, 1)])
    assert {"position", "distance", "normal", "thing"} <= set(dir(hit))
    assert {"position", "distance", "normal", "entity"} <= set(dir(hits))
    members = {*dir(MapObject), *MapObject.__dataclass_fields__}
    assert {"name", "kind", "layer", "shape", "properties"} <= members


def test_sources_sinks_and_counters_keep_their_members():
    sim, shared = Simulation(Level(5, 5)), {"entity", "shape", "add", "component", "discard"}
    assert shared | {"spawned", "waiting"} <= set(dir(sim.add_source((1, 1), rate=1)))
    assert shared | {"count", "times", "entities"} <= set(dir(sim.add_sink((1, 1))))
    counter = sim.add_counter([(1, 1), (2, 2)])
    assert shared | {"count", "times", "entities", "density", "speed"} <= set(dir(counter))
