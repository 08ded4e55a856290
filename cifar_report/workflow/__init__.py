"""One module for each command. Each wires the other packages together and holds no logic of theirs."""
