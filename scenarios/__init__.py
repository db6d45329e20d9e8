"""The built-in scenarios. Each module or package holds one, of its name, and uses only public API.

A folder without an `__init__.py` holds none: `assets/` and `shared/` serve several.
"""
