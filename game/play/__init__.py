"""What a game needs beside the simulation: the player's input, and marks on the picture."""
