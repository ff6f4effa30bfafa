"""Two sets of responses to the same prompts: did one producer write both? Nothing is trained."""
