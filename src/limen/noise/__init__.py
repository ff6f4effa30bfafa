"""Is this gap real?"""
