"""All that starts, polls and stops Prefect."""
