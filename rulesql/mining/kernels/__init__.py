"""The compiled loops of the miner, each named for its algorithm."""
