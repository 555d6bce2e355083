"""What a run is made of: its settings, its workspace, and the values that its tasks hand on."""
