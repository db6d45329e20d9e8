"""The nearest of many candidates on foot, by one search."""
