"""Drawing and windows. Call `display.prepare` before importing any other module here."""
