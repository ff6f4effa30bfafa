"""Was it the same model?"""
