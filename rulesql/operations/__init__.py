"""What to do with rules once they are found: count them again, thin them out, and apply them."""
