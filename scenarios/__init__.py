"""The built-in scenarios. Each module holds one, of the same name, and uses only public API."""
