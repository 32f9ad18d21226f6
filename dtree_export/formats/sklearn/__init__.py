"""Fitted scikit-learn trees and pipelines."""
