"""Pictures of results. matplotlib loads only when one is drawn."""
