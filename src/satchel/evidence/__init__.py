"""Checks that really ran: receipts, excerpts and freshness."""
