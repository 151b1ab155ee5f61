"""Statistical implicative analysis (Gras and others): which variables imply which, and in what classes."""

from rulesql.implicative.contributions import contributions, individual_contributions
from rulesql.implicative.pairs import pairs
from rulesql.implicative.trees import cohesion_tree, similarity_tree

__all__ = ["cohesion_tree", "contributions", "individual_contributions", "pairs", "similarity_tree"]
