"""Patching a host at its seam, and the audit that shows the swap took."""
