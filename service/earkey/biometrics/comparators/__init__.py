"""Comparators: each turns a probe and a user's samples into a raw similarity, with the help of a cohort."""
