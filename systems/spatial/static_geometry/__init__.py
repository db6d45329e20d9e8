"""The walls as they stood at one moment. Nothing here changes once it is made."""
