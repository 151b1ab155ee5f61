"""Implicative analysis: which variables imply which."""
