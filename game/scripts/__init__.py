"""Scenario scripts: `async def` functions on the simulation's clock, with no asyncio loop."""
