"""The workloads and the contenders of validate.py."""
