"""The recipes, the spine that runs them, and the engines that they share."""
