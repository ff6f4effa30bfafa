"""The long table of draws, and the arrays made from it."""
