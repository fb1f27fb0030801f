"""refold's benchmark. Start it with tools/scripts/bench."""
