"""Requests: the entrance, who may call, and problem documents."""
