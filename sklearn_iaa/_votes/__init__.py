"""Votes as integer codes, and sums over blocks of them."""
