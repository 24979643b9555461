"""PyTorch on the CPU, for `--array torch` with `--kind point` or `--kind log`."""

import torch


def softmax(u):
    return torch.softmax(u, dim=0)


def log_softmax(u):
    return torch.log_softmax(u, dim=0)
