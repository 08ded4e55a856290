"""A module for each command, which wires the other packages together; and the steps that commands share."""
