"""A backup is a ZIP of a SQLite database, the secret key and the models, whichever database the server uses."""

ABOUT, DATABASE, SECRET, MODELS = "dolbom.json", "dolbom.sqlite3", "secret.key", "models"
