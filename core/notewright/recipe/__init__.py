"""Recipes: YAML files that name the components of a pipeline and their options."""

from notewright.recipe.builder import Recipe
from notewright.recipe.layers import shipped_recipes
from notewright.recipe.loading import load_recipe

__all__ = ["Recipe", "load_recipe", "shipped_recipes"]
