"""Audit evaluation logs: is this gap real, and was it the same model?"""
