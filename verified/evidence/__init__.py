"""Reasons to trust a result: cross-checks, certificates and audits."""
