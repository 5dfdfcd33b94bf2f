"""Experiments on users' models and transforms: do they read the batch, and do they leak?"""
