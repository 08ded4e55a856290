"""Frozen networks with published weights."""
