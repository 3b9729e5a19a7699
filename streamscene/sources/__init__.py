"""Where samples come from: files, standard input, microphones and the network."""
