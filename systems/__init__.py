"""What happens each tick: esper processors, each beside its kernels. Not public API."""
