"""Giving rows their roles: held out for testing, assigned to folds, weighted, or extra."""
