"""Drawing and windows. Call `display.prepare` before importing a module that uses OpenGL."""
