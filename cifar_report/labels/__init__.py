"""Class labels: their order, their spelling and their integer codes."""
