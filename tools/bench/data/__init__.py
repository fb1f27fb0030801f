"""Generates the jobs' inputs from a seed."""
