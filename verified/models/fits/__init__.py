"""Maximum-likelihood fits in boxes that provably hold the maximiser. See docs/fits.md."""
