"""The compiled miner: `mine` and `itemsets`, and the steps that they share."""
