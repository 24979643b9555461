def batch_bounds(*a, **k):
    raise NotImplementedError
