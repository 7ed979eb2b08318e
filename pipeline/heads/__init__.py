"""Heads and what they share: the contract, its inputs, the folds and the stacker."""
