"""Putting shapes and text on a screen."""
