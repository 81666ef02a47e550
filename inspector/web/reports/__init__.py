"""Printable reports: pages that are whole as they leave the server."""
