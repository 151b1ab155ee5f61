"""From baskets to a short list of findings. docs/discover.md states the method."""
