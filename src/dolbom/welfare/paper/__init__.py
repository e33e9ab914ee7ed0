"""The published recommenders, which stay selectable beside the default."""
