"""The tile art of Tiled and LDtk maps. It is read only when a level is drawn or recorded."""
