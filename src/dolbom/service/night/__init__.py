"""Long work, each piece in a short-lived process: the brief, the models, retention and the backup."""
