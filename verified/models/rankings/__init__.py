"""Bradley-Terry strengths, and what they say of the order of players. See docs/rankings.md."""
