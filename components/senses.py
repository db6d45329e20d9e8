"""What an agent can perceive."""

from functools import partial

from footfall.components.body import optional_positive
from footfall.components.errors import number, positive, whole
from footfall.components.view import Column, View

MAX_CAPACITY = 4096


class Vision(View):
    """Sight out to `range` metres, in a cone `fov` degrees wide about the agent's facing.

    `rate` is looks a second; left out, it is every tick in a small crowd and ten a second in a
    large one. `capacity` is how many other agents it keeps track of at once.
    """

    __slots__ = ()
    range = Column("range", partial(number, least=0))
    fov = Column("fov", partial(positive, most=360))
    rate = Column("rate", optional_positive)
    capacity = Column("capacity", partial(whole, least=1, most=MAX_CAPACITY))

    def __init__(
        self,
        range: float = 10.0,
        fov: float = 360.0,
        *,
        rate: float | None = None,
        capacity: int = 64,
    ) -> None:
        super().__init__(range=range, fov=fov, rate=rate, capacity=capacity)
