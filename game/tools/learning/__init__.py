"""Scenarios as environments for reinforcement learning."""
