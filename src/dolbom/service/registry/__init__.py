"""Residents and every table about them: what is kept, on whose consent, and how it comes in and goes out."""
