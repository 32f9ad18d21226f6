"""Turns a pruned tree's arrays into the model's nodes."""
