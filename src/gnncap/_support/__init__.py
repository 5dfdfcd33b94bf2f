"""Plumbing that every layer uses: errors, stored files, settings and digests of source code."""
