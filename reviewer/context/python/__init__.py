"""Reads Python with `ast`: what a file defines, and what its names stand for."""
