"""Reading dumps as people really have them: exactly, or not at all."""
