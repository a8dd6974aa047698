"""Coping with calls that hang, and with providers that fail for a while."""
