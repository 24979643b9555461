"""Generic interval branch-and-bound. It knows nothing of softmax."""
