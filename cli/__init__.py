"""The `debiasflow` command. Each command returns a `Result`, which is printed as text or as JSON."""
